{{ config(materialized='incremental', incremental_strategy='microbatch', unique_key='id',
    event_time='placed', batch_size='day', begin='2024-01-01') }}
select id, placed from {{ ref('orders') }}
