// A table's indexes, keys and foreign keys: all that pg_index and pg_constraint say of them.
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "engine/catalog/stored_expression.h"
#include "engine/parser/key_options.h"

namespace threescore {

struct IndexKey {
  FieldId field = 0;  // Or 0, with an expression.
  std::optional<StoredExpression> expression;
  bool descending = false, nulls_first = false;
  // These two are only recorded.
  std::string operator_class;  // Or "".
  int32_t statistics = -1;

  static auto Fields(auto& self) {
    return std::tie(self.field, self.expression, self.descending, self.nulls_first,
                    self.operator_class, self.statistics);
  }
};

// Also a PRIMARY KEY or UNIQUE constraint, which has the name of its index.
struct TableIndex {
  bool is_constraint() const { return kind >= IndexKind::kUniqueConstraint; }
  bool is_unique() const { return kind != IndexKind::kPlain; }
  bool enforces_uniqueness() const { return is_unique() && enforced; }
  // The fields of its keys. Empty if one is an expression.
  std::vector<FieldId> KeyFields() const;
  // The fields that decide a row's key, and whether it has one. Sorted, no repeats.
  std::vector<FieldId> DecidingFields() const;
  // Those, and the included ones.
  bool Uses(FieldId field) const;

  Oid oid = 0;
  Oid constraint_oid = 0;  // If it is one.
  std::string name;
  IndexKind kind = IndexKind::kPlain;
  std::vector<IndexKey> keys;
  std::vector<FieldId> included;
  std::optional<StoredExpression> predicate;
  std::string method;
  bool nulls_not_distinct = false;
  bool enforced = true;  // Otherwise it is only a record, which nothing may believe.
  Deferral deferral = Deferral::kNotDeferrable;
  // These three are as those of recorded.h.
  std::vector<std::string> parameters;
  bool clustered = false, replica_identity = false;

  static auto Fields(auto& self) {
    return std::tie(self.oid, self.constraint_oid, self.name, self.kind, self.keys, self.included,
                    self.predicate, self.method, self.nulls_not_distinct, self.enforced,
                    self.deferral, self.parameters, self.clustered, self.replica_identity);
  }
};

struct ForeignKey {
  Oid oid = 0;
  std::string name;
  std::vector<FieldId> fields;
  Oid parent = 0, parent_index = 0;
  std::vector<FieldId> parent_fields;  // One per field.
  ReferentialAction on_update = ReferentialAction::kNoAction;
  ReferentialAction on_delete = ReferentialAction::kNoAction;
  std::vector<FieldId> cleared_fields;  // Those that ON DELETE sets; none stands for all.
  bool match_full = false;
  bool validated = true;  // Otherwise rows that are older than it may break it.
  bool enforced = true;   // As in TableIndex.
  Deferral deferral = Deferral::kNotDeferrable;

  static auto Fields(auto& self) {
    return std::tie(self.oid, self.name, self.fields, self.parent, self.parent_index,
                    self.parent_fields, self.on_update, self.on_delete, self.cleared_fields,
                    self.match_full, self.validated, self.enforced, self.deferral);
  }
};

// What the table's files are to index.
std::vector<KeyColumns> IndexedColumns(const std::vector<TableIndex>& indexes);

}  // namespace threescore
