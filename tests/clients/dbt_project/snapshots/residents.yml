snapshots:
  - name: moves_by_time
    relation: source('crm', 'resident')
    config: {strategy: timestamp, unique_key: id, updated_at: changed, hard_deletes: invalidate}
  - name: moves_by_value
    relation: source('crm', 'resident')
    config: {strategy: check, unique_key: id, check_cols: [town]}
