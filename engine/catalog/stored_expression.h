#pragma once

#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "engine/catalog/named_objects.h"
#include "engine/storage/table.h"
#include "engine/types/text_form.h"

namespace threescore {

namespace ast {
struct Expr;
}

// An expression as SQL text, which any later release can read. Copies share the tree, which is
// parsed when it is first needed. Thread safe.
class StoredSyntax {
 public:
  StoredSyntax() = default;
  explicit StoredSyntax(std::string text);

  // Throws if the text is no expression.
  const std::shared_ptr<const ast::Expr>& tree() const;

  void Serialize(ByteWriter& writer) const;
  static StoredSyntax Deserialize(ByteReader& reader);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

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

  StoredSyntax syntax;
  Type type;              // Before any cast to a column's.
  FormatSettings format;  // In which its literals are read.
  std::string table_name;
  std::vector<NamedColumn> columns;
  std::vector<NamedRelation> relations;
  NamedObjects objects;

  static auto Fields(auto& self) {
    return std::tie(self.syntax, self.type, self.format, self.table_name, self.columns,
                    self.relations, self.objects);
  }
};

}  // namespace threescore
