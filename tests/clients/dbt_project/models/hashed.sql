{{ config(
    materialized='table',
    tags='distributed',
    pre_hook="SET LOCAL default_distribution = 'hash(customer_id)'") }}
select * from {{ ref('orders') }}
