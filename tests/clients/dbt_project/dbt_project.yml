name: shop
profile: shop
flags:
  send_anonymous_usage_stats: false
vars:
  last_day: "2024-01-02"
models:
  shop:
    +persist_docs: {relation: true, columns: true}
