// What a pg_node_tree holds. It is no tree, but says where in the catalog a piece of SQL is stored,
// as in `{CHECK :of 16390 :part 16392}`. So a catalog row costs no printing, and depends neither on
// the search path nor on renames; pg_get_expr() prints what the value refers to.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/types/type.h"

namespace threescore {

struct NodeTree {
  // With what `owner` and `part` are.
  enum class Kind : uint8_t {
    kDefault,           // A table and a column's id; or a domain. Also a generation expression.
    kCheck,             // A table or domain, and the constraint's oid.
    kIndexExpressions,  // An index.
    kIndexPredicate,    // An index.
    kPolicyUsing,       // A table and the policy's oid.
    kPolicyCheck,       // The same.
    kArgumentDefaults,  // A function.
    kQuery,             // A view or function.
  };

  static std::optional<NodeTree> Parse(std::string_view text);
  std::string ToString() const;

  Kind kind = Kind::kDefault;
  Oid owner = 0;
  uint32_t part = 0;
};

}  // namespace threescore
