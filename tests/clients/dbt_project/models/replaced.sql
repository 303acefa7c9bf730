{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key=['customer_id']) }}
select customer_id, max(day) as latest from {{ ref('orders') }} group by 1
