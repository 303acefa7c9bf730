{{ config(
    materialized='table',
    contract={'enforced': true},
    indexes=[{'columns': ['name'], 'unique': true}],
    grants={'select': ['public']}) }}
select c.id, c.name, s.spent::numeric(12,2) as spent
from {{ ref('raw_customers') }} c left join {{ ref('spending') }} s on s.customer_id = c.id
