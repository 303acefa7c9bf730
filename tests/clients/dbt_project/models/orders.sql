{{ config(event_time='placed') }}
select id, customer_id, placed, placed::date as day, amount::numeric(9,2) as amount
from {{ ref('raw_orders') }}
where placed::date <= '{{ var("last_day") }}'
