{{ config(materialized='table', unlogged=true) }}
select id, {{ dbt.datediff("'2024-01-01'::date", 'day', 'day') }} as age,
  {{ dbt.hash('id') }} as key
from {{ ref('orders') }}
