// The syntax of indexes and keys.
#pragma once

#include "engine/parser/ast_query.h"
#include "engine/parser/key_options.h"

namespace threescore::ast {

struct IndexElement {
  std::string column;  // Or "", with an expression.
  ExprPtr expression;
  bool descending = false, nulls_first = false;
  std::string operator_class;  // Or "".
};

// Also PRIMARY KEY and UNIQUE.
struct IndexDefinition {
  std::string name;  // Or "".
  IndexKind kind = IndexKind::kPlain;
  std::vector<IndexElement> keys;
  std::vector<std::string> included;
  ExprPtr predicate;  // Or null.
  std::string method = "btree";
  std::string existing_index;  // USING INDEX, in place of `keys`.
  bool nulls_not_distinct = false, enforced = true;
  Deferral deferral = Deferral::kNotDeferrable;
  int offset = -1;
  std::vector<std::string> parameters;  // Such as "fillfactor=70".
};

struct ForeignKeyDefinition {
  std::string name;  // Or "".
  std::vector<std::string> columns;
  QualifiedName parent;
  std::vector<std::string> parent_columns;  // None for its primary key.
  ReferentialAction on_update = ReferentialAction::kNoAction;
  ReferentialAction on_delete = ReferentialAction::kNoAction;
  std::vector<std::string> cleared_columns;  // ON DELETE SET NULL (a, b)
  bool match_full = false, enforced = true, not_valid = false;
  Deferral deferral = Deferral::kNotDeferrable;
};

struct CreateIndex {
  QualifiedName table;
  IndexDefinition index;
  bool if_not_exists = false, concurrently = false;
};

struct Reindex {
  enum class Kind : uint8_t { kIndex, kTable, kSchema, kSystem, kDatabase };
  Kind kind = Kind::kIndex;
  QualifiedName name;  // A schema's or database's is in `name`.
  bool concurrently = false;
};

struct SetConstraints {
  std::vector<QualifiedName> names;  // None for ALL.
  bool deferred = false;
};

}  // namespace threescore::ast
