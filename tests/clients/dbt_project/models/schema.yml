version: 2
sources:
  - name: crm
    schema: public
    tables:
      - name: resident
        config:
          loaded_at_field: changed
          freshness:
            error_after: {count: 1, period: day}
models:
  - name: customers
    description: Who buys, and for how much
    columns:
      - name: id
        data_type: integer
        constraints: [{type: primary_key}]
        data_tests: [unique, not_null]
      - name: name
        data_type: text
        description: As on the customer's card
        constraints: [{type: not_null}]
        data_tests:
          - accepted_values:
              arguments: {values: [Ada, Noor]}
      - name: spent
        data_type: numeric(12,2)
        constraints: [{type: check, expression: spent >= 0}]
  - name: orders
    columns:
      - name: customer_id
        data_tests:
          - relationships:
              arguments: {to: ref('raw_customers'), field: id}
unit_tests:
  - name: best_customer_spent_most
    model: best_customer
    given:
      - input: ref('customers')
        rows: [{name: Low, spent: 1}, {name: High, spent: 2}]
    expect:
      rows: [{name: High}]
