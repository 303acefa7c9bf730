{{ config(materialized='ephemeral') }}
select customer_id, sum(amount) as spent from {{ ref('orders') }} group by 1
