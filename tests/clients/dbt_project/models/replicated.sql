{{ config(
    materialized='table',
    tags='distributed',
    post_hook="ALTER TABLE {{ this }} SET (distribution = 'replicate')") }}
select * from {{ ref('raw_customers') }}
