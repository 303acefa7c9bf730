// What a table demands of its new rows besides their types: how columns are filled, CHECKs and
// keys.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "engine/catalog/stored_expression.h"
#include "engine/catalog/table_keys.h"

namespace threescore {

struct ColumnRule {
  enum class Kind : uint8_t { kDefault, kIdentityAlways, kIdentityByDefault, kGenerated };

  bool is_identity() const {
    return kind == Kind::kIdentityAlways || kind == Kind::kIdentityByDefault;
  }
  bool always_applies() const { return kind == Kind::kIdentityAlways || kind == Kind::kGenerated; }

  FieldId field = 0;
  Kind kind = Kind::kDefault;
  StoredExpression value;  // Only that of kGenerated reads columns. An identity's is a nextval().
  Oid oid = 0;             // In pg_attrdef, which lists no identity.

  static auto Fields(auto& self) { return std::tie(self.field, self.kind, self.value, self.oid); }
};

struct CheckConstraint {
  std::string name;
  StoredExpression condition;
  bool validated = true;  // Otherwise rows from before it was added may break it.
  Oid oid = 0;
  bool no_inherit = false;  // Only recorded.

  static auto Fields(auto& self) {
    return std::tie(self.name, self.condition, self.validated, self.oid, self.no_inherit);
  }
};

// It goes when its column does. It may have been dropped already.
struct OwnedSequence {
  FieldId field = 0;
  Oid sequence = 0;

  static auto Fields(auto& self) { return std::tie(self.field, self.sequence); }
};

struct TableRules {
  // Null if it has none.
  const ColumnRule* For(FieldId field) const;
  bool IsGenerated(FieldId field) const;
  // Null if it has none.
  const TableIndex* FindIndex(Oid index) const;
  // The names and oids of its constraints of every kind.
  std::map<std::string, Oid> Constraints() const;
  bool HasConstraint(const std::string& name) const;
  // The relations that the expressions and foreign keys name; sorted, no repeats.
  std::vector<Oid> Dependencies() const;

  std::vector<ColumnRule> columns;
  std::vector<CheckConstraint> checks;  // Tested in this order, which is that of their names.
  std::vector<OwnedSequence> sequences;
  std::vector<TableIndex> indexes;  // In the order of their creation, as are the foreign keys.
  std::vector<ForeignKey> foreign_keys;

  static auto Fields(auto& self) {
    return std::tie(self.columns, self.checks, self.sequences, self.indexes, self.foreign_keys);
  }
};

}  // namespace threescore
