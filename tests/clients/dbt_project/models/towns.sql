{{ config(materialized='materialized_view', indexes=[{'columns': ['town']}]) }}
select town, count(*) as customers from {{ source('crm', 'resident') }} group by town
