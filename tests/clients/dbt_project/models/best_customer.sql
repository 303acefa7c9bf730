select name from {{ ref('customers') }} order by spent desc limit 1
