// The syntax tree of queries: SELECT, VALUES, set operations and what stands in FROM.
#pragma once

#include <optional>
#include <string_view>

#include "engine/parser/ast_expression.h"

namespace threescore::ast {

struct FromItem;
using FromItemPtr = std::shared_ptr<const FromItem>;

// AS name (columns). `name` is "" if there is no alias.
struct Alias {
  std::string name;
  std::vector<std::string> columns;
  static auto Fields(auto& s) { return std::tie(s.name, s.columns); }
};

// TABLESAMPLE method (arguments) REPEATABLE (seed)
struct TableSample {
  QualifiedName method;
  ExprList arguments;
  ExprPtr seed;  // Or null.
  static auto Fields(auto& s) { return std::tie(s.method, s.arguments, s.seed); }
};

// A table, view or common table expression.
struct TableRef {
  QualifiedName name;
  std::optional<TableSample> sample;
  static auto Fields(auto& s) { return std::tie(s.name, s.sample); }
};

struct DerivedTable {
  QueryPtr query;
  bool lateral = false;
  static auto Fields(auto& s) { return std::tie(s.query, s.lateral); }
};

// A function, or ROWS FROM several. Always lateral, with or without the keyword. unnest(a, b)
// arrives as two.
struct FunctionTable {
  struct Definition {
    std::string name;
    TypeName type;
    static auto Fields(auto& s) { return std::tie(s.name, s.type); }
  };
  struct Function {
    ExprPtr call;  // Usually a FunctionCall, but `FROM coalesce(1)` and the like are allowed.
    std::vector<Definition> columns;  // AS (a int, b text)
    int offset = -1;                  // Of those.
    static auto Fields(auto& s) { return std::tie(s.call, s.columns, s.offset); }
  };
  std::vector<Function> functions;
  bool with_ordinality = false;
  static auto Fields(auto& s) { return std::tie(s.functions, s.with_ordinality); }
};

// CROSS JOIN is kInner with no condition.
struct Join {
  enum class Kind : uint8_t { kInner, kLeft, kRight, kFull };
  Kind kind = Kind::kInner;
  FromItemPtr left, right;
  ExprPtr condition;  // Or null.
  bool natural = false;
  std::vector<std::string> using_columns;
  std::string using_alias;  // Or "".
  static auto Fields(auto& s) {
    return std::tie(s.kind, s.left, s.right, s.condition, s.natural, s.using_columns,
                    s.using_alias);
  }
};

struct FromItem {
  using Node = std::variant<TableRef, DerivedTable, FunctionTable, Join>;
  Node node;
  Alias alias;

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&node);
  }
  static auto Fields(auto& s) { return std::tie(s.node, s.alias); }
};

struct SelectItem {
  ExprPtr expr;
  std::string alias;  // Or "".
  static auto Fields(auto& s) { return std::tie(s.expr, s.alias); }
};

struct Select {
  bool distinct = false;  // Also set with DISTINCT ON.
  ExprList distinct_on;
  std::vector<SelectItem> items;
  std::vector<FromItemPtr> from;
  ExprPtr where;
  bool grouped = false;  // There is a GROUP BY, if only `GROUP BY ()`.
  ExprList group_by;     // `GROUP BY (a, b)` arrives as two items.
  // With GROUPING SETS, ROLLUP or CUBE: every set that they stand for, as places in `group_by`.
  std::vector<std::vector<size_t>> grouping_sets;
  bool distinct_sets = false;  // GROUP BY DISTINCT
  ExprPtr having;
  std::vector<Window> windows;
  static auto Fields(auto& s) {
    return std::tie(s.distinct, s.distinct_on, s.items, s.from, s.where, s.grouped, s.group_by,
                    s.grouping_sets, s.distinct_sets, s.having, s.windows);
  }
};

struct Values {
  std::vector<ExprList> rows;
  static auto Fields(auto& s) { return std::tie(s.rows); }
};

// A chain of UNIONs with the same `all` is one node, whose types resolve pairwise from the left.
// INTERSECT and EXCEPT have two inputs.
struct SetOperation {
  enum class Kind : uint8_t { kUnion, kIntersect, kExcept };
  Kind kind = Kind::kUnion;
  bool all = false;
  std::vector<QueryPtr> inputs;
  static auto Fields(auto& s) { return std::tie(s.kind, s.all, s.inputs); }
};

struct Statement;

struct CommonTable {
  enum class Materialized : uint8_t { kDefault, kAlways, kNever };
  struct Search {
    bool breadth_first = false;
    std::vector<std::string> columns;
    std::string sequence;
    int offset = -1;
    static auto Fields(auto& s) {
      return std::tie(s.breadth_first, s.columns, s.sequence, s.offset);
    }
  };
  struct Cycle {
    std::vector<std::string> columns;
    std::string mark, path;
    ExprPtr marked, unmarked;  // TO marked DEFAULT unmarked
    int offset = -1;
    static auto Fields(auto& s) {
      return std::tie(s.columns, s.mark, s.path, s.marked, s.unmarked, s.offset);
    }
  };
  Alias alias;
  Materialized materialized = Materialized::kDefault;
  QueryPtr query;
  int offset = -1;
  // An Insert, Update or Delete instead of `query`. Only the WITH of a statement that is run may
  // have one, so it is never stored or compared.
  std::shared_ptr<const Statement> write;
  bool recursive = false;  // Its WITH says RECURSIVE.
  std::optional<Search> search;
  std::optional<Cycle> cycle;
  static auto Fields(auto& s) {
    return std::tie(s.alias, s.materialized, s.query, s.offset, s.recursive, s.search, s.cycle);
  }
};

// FOR UPDATE and its weaker forms.
struct RowLocking {
  enum class Strength : uint8_t { kKeyShare, kShare, kNoKeyUpdate, kUpdate };
  enum class Wait : uint8_t { kBlock, kSkipLocked, kNoWait };
  Strength strength = Strength::kUpdate;
  Wait wait = Wait::kBlock;
  std::vector<QualifiedName> of;  // Empty for all of FROM.
  static auto Fields(auto& s) { return std::tie(s.strength, s.wait, s.of); }
};

struct Query {
  using Body = std::variant<Select, Values, SetOperation>;
  std::vector<CommonTable> with;
  Body body;
  std::vector<SortKey> order_by;
  ExprPtr limit, offset;  // Or null. FETCH FIRST is a limit, and LIMIT ALL a NULL literal.
  bool with_ties = false;
  std::vector<RowLocking> locking;

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&body);
  }
  static auto Fields(auto& s) {
    return std::tie(s.with, s.body, s.order_by, s.limit, s.offset, s.with_ties, s.locking);
  }
};

}  // namespace threescore::ast
