// What a table demands of its new rows besides their types: how columns are filled, and CHECKs.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "engine/storage/table.h"
#include "engine/types/text_form.h"

namespace threescore {

// An expression's syntax, with what each name in it meant when it was written. So it follows
// renames and ignores the search path.
struct StoredExpression {
  struct NamedColumn {
    std::string name;
    FieldId id = 0;

    static auto Fields(auto& self) { return std::tie(self.name, self.id); }
  };
  struct NamedRelation {
    std::string schema, name;
    Oid oid = 0;

    static auto Fields(auto& self) { return std::tie(self.schema, self.name, self.oid); }
  };

  bool Reads(FieldId field) const;
  bool Names(Oid relation) const;
  // Requires a name that it has.
  Oid OidOf(std::string_view schema, std::string_view name) const;

  std::string tree;       // From ast::ExpressionToBytes, which has a version.
  Type type;              // Before any cast to a column's.
  FormatSettings format;  // In which its literals are read.
  std::string table_name;
  std::vector<NamedColumn> columns;
  std::vector<NamedRelation> relations;

  static auto Fields(auto& self) {
    return std::tie(self.tree, self.type, self.format, self.table_name, self.columns,
                    self.relations);
  }
};

struct ColumnRule {
  enum class Kind : uint8_t { kDefault, kIdentityAlways, kIdentityByDefault, kGenerated };

  bool is_identity() const {
    return kind == Kind::kIdentityAlways || kind == Kind::kIdentityByDefault;
  }
  bool always_applies() const { return kind == Kind::kIdentityAlways || kind == Kind::kGenerated; }

  FieldId field = 0;
  Kind kind = Kind::kDefault;
  StoredExpression value;  // Only that of kGenerated reads columns. An identity's is a nextval().

  static auto Fields(auto& self) { return std::tie(self.field, self.kind, self.value); }
};

struct CheckConstraint {
  std::string name;
  StoredExpression condition;
  bool validated = true;  // Otherwise rows from before it was added may break it.

  static auto Fields(auto& self) { return std::tie(self.name, self.condition, self.validated); }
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
  // The relations that the expressions name; sorted, no repeats.
  std::vector<Oid> Dependencies() const;

  std::vector<ColumnRule> columns;
  std::vector<CheckConstraint> checks;  // Tested in this order, which is that of their names.
  std::vector<OwnedSequence> sequences;

  static auto Fields(auto& self) { return std::tie(self.columns, self.checks, self.sequences); }
};

}  // namespace threescore
