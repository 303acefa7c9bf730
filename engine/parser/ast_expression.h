// The syntax tree of expressions. Like the rest of the tree it is immutable, plain data.
//
// Names are already case-folded. Every `offset` is a byte offset in the text given to Parse(), for
// SqlError::At, or -1. Syntax that PostgreSQL's grammar turns into operators and calls arrives so:
//
//   a LIKE b, ILIKE, NOT LIKE, NOT ILIKE   Operator ~~, ~~*, !~~, !~~*
//   a LIKE b ESCAPE c                      a ~~ pg_catalog.like_escape(b, c)
//   a SIMILAR TO b                         a ~ pg_catalog.similar_to_escape(b)
//   EXTRACT(year FROM d)                   pg_catalog.extract('year', d)
//   SUBSTRING, POSITION, TRIM, OVERLAY     pg_catalog.substring, position, btrim, overlay, ...
//   DATE '2020-01-01'                      Cast of a string Literal
//   a NOT IN (SELECT ...)                  NOT (a = ANY (SELECT ...))
//   a != b; -5                             Operator <>; one Literal
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "engine/base/frame_shape.h"

namespace threescore::ast {

struct Expr;
struct Query;
using ExprPtr = std::shared_ptr<const Expr>;
using ExprList = std::vector<ExprPtr>;
using QueryPtr = std::shared_ptr<const Query>;

// [[database.]schema.]name, of a table, function, operator, type or collation. Absent parts are "".
struct QualifiedName {
  std::string database, schema, name;
  int offset = -1;
  static auto Fields(auto& s) { return std::tie(s.database, s.schema, s.name, s.offset); }
};

// SQL's own spellings arrive as pg_catalog.int4, pg_catalog.bpchar and so on.
struct TypeName {
  QualifiedName name;
  std::vector<int32_t> modifiers;  // For interval: PostgreSQL's field mask, then the precision.
  bool is_array = false;
  QualifiedName collation;  // Of a column or a domain. Its name is "" if none is given.
  std::string column;       // For table.column%TYPE in a function's signature, `name` is the table.
  static auto Fields(auto& s) {
    return std::tie(s.name, s.modifiers, s.is_array, s.collation, s.column);
  }
};

struct Literal {
  enum class Kind : uint8_t {
    kNull,
    kBoolean,  // "true" or "false".
    kInteger,  // Fits 32 bits.
    kNumber,   // Any other number as typed, whole ones too: "3000000000", "-1.50", "1e3".
    kString,
    kBitString,  // "b101" or "x1F".
  };
  Kind kind = Kind::kNull;
  std::string text;
  static auto Fields(auto& s) { return std::tie(s.kind, s.text); }
};

// `a`, `t.a`, `s.t.a`; or, with `star`, `*` (no names) and `t.*`.
struct ColumnRef {
  std::vector<std::string> names;
  bool star = false;
  static auto Fields(auto& s) { return std::tie(s.names, s.star); }
};

struct Parameter {
  int number = 0;  // $1 is 1.
  static auto Fields(auto& s) { return std::tie(s.number); }
};

struct Operator {
  QualifiedName name;
  ExprPtr left, right;  // `left` is null for a prefix operator.
  static auto Fields(auto& s) { return std::tie(s.name, s.left, s.right); }
};

// A chain of ANDs or ORs is one node.
struct Logical {
  enum class Kind : uint8_t { kAnd, kOr, kNot };
  Kind kind = Kind::kAnd;
  ExprList arguments;
  static auto Fields(auto& s) { return std::tie(s.kind, s.arguments); }
};

struct SortKey {
  ExprPtr expr;
  bool descending = false;
  bool nulls_first = false;  // With the default filled in.
  static auto Fields(auto& s) { return std::tie(s.expr, s.descending, s.nulls_first); }
};

// What follows OVER, or one item of WINDOW.
struct Window {
  std::string name;  // What WINDOW defines; after OVER, a name without parentheses.
  std::string base;  // The window that it copies, or "".
  ExprList partition_by;
  std::vector<SortKey> order_by;
  bool has_frame = false;
  FrameShape frame;
  ExprPtr start_offset, end_offset;  // For PRECEDING and FOLLOWING.
  int offset = -1;
  static auto Fields(auto& s) {
    return std::tie(s.name, s.base, s.partition_by, s.order_by, s.has_frame, s.frame,
                    s.start_offset, s.end_offset, s.offset);
  }
};

// GROUPING(a, b)
struct GroupingCall {
  ExprList arguments;
  static auto Fields(auto& s) { return std::tie(s.arguments); }
};

// A scalar, aggregate, window or table function.
struct FunctionCall {
  QualifiedName name;
  ExprList arguments;
  bool star = false, distinct = false;
  std::vector<SortKey> order_by;  // string_agg(a, ',' ORDER BY b)
  ExprPtr filter;
  std::vector<std::string> argument_names;  // Of the last arguments: f(1, b => 2).
  bool variadic = false;                    // The last argument is marked VARIADIC.
  bool within_group = false;                // `order_by` is that of WITHIN GROUP.
  std::shared_ptr<const Window> over;
  static auto Fields(auto& s) {
    return std::tie(s.name, s.arguments, s.star, s.distinct, s.order_by, s.filter, s.argument_names,
                    s.variadic, s.within_group, s.over);
  }
};

// A keyword that stands for a value: current_date, current_time, current_timestamp, localtime,
// localtimestamp, current_role, current_user, user, session_user, current_catalog, current_schema.
struct ValueFunction {
  std::string name;
  int precision = -1;  // localtimestamp(3)
  static auto Fields(auto& s) { return std::tie(s.name, s.precision); }
};

// COALESCE and its like, which look like functions but unify their arguments' types.
struct Choice {
  enum class Kind : uint8_t { kCoalesce, kNullIf, kGreatest, kLeast };
  Kind kind = Kind::kCoalesce;
  ExprList arguments;
  static auto Fields(auto& s) { return std::tie(s.kind, s.arguments); }
};

struct Case {
  struct When {
    ExprPtr condition, result;
    static auto Fields(auto& s) { return std::tie(s.condition, s.result); }
  };
  ExprPtr operand;  // CASE operand WHEN ...; or null.
  std::vector<When> whens;
  ExprPtr otherwise;  // Or null.
  static auto Fields(auto& s) { return std::tie(s.operand, s.whens, s.otherwise); }
};

struct Cast {
  ExprPtr argument;
  TypeName type;
  static auto Fields(auto& s) { return std::tie(s.argument, s.type); }
};

struct Collate {
  ExprPtr argument;
  QualifiedName collation;
  static auto Fields(auto& s) { return std::tie(s.argument, s.collation); }
};

// argument IS [NOT] NULL | TRUE | FALSE | UNKNOWN
struct IsTest {
  enum class Kind : uint8_t { kNull, kTrue, kFalse, kUnknown };
  Kind kind = Kind::kNull;
  bool negated = false;
  ExprPtr argument;
  static auto Fields(auto& s) { return std::tie(s.kind, s.negated, s.argument); }
};

// left IS [NOT] DISTINCT FROM right
struct IsDistinct {
  bool negated = false;
  ExprPtr left, right;
  static auto Fields(auto& s) { return std::tie(s.negated, s.left, s.right); }
};

struct Between {
  bool negated = false, symmetric = false;
  ExprPtr argument, low, high;
  static auto Fields(auto& s) {
    return std::tie(s.negated, s.symmetric, s.argument, s.low, s.high);
  }
};

struct InList {
  bool negated = false;
  ExprPtr argument;
  ExprList items;
  static auto Fields(auto& s) { return std::tie(s.negated, s.argument, s.items); }
};

// left op ANY (array), left op ALL (array)
struct ArrayComparison {
  QualifiedName op;
  bool all = false;
  ExprPtr left, array;
  static auto Fields(auto& s) { return std::tie(s.op, s.all, s.left, s.array); }
};

struct Subquery {
  enum class Kind : uint8_t { kScalar, kExists, kAny, kAll, kArray };  // IN is = ANY.
  Kind kind = Kind::kScalar;
  ExprPtr left;  // For kAny and kAll, like `op`. May be a Row.
  QualifiedName op;
  QueryPtr query;
  static auto Fields(auto& s) { return std::tie(s.kind, s.left, s.op, s.query); }
};

// (a, b) or ROW(a, b)
struct Row {
  ExprList items;
  static auto Fields(auto& s) { return std::tie(s.items); }
};

// ARRAY[a, b]
struct Array {
  ExprList items;
  static auto Fields(auto& s) { return std::tie(s.items); }
};

// a[1][2:3], (r).field, (r).*
struct Indirection {
  struct Step {
    enum class Kind : uint8_t { kIndex, kSlice, kField, kAllFields };
    Kind kind = Kind::kIndex;
    ExprPtr lower, upper;  // An index is `upper`. A slice may lack either.
    std::string field;
    static auto Fields(auto& s) { return std::tie(s.kind, s.lower, s.upper, s.field); }
  };
  ExprPtr argument;
  std::vector<Step> steps;
  static auto Fields(auto& s) { return std::tie(s.argument, s.steps); }
};

// A column that INSERT or UPDATE assigns to, or with `steps` a part of it.
struct TargetColumn {
  std::string name;
  int offset = -1;
  std::vector<Indirection::Step> steps;
};

// The keyword DEFAULT, which the grammar allows wherever an expression may stand.
struct Default {};

struct Expr {
  using Node =
      std::variant<Literal, ColumnRef, Parameter, Operator, Logical, FunctionCall, GroupingCall,
                   ValueFunction, Choice, Case, Cast, Collate, IsTest, IsDistinct, Between, InList,
                   ArrayComparison, Subquery, Row, Array, Indirection, Default>;
  Node node;
  int offset = -1;  // Where PostgreSQL points: for an infix form, at the operator.

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&node);
  }
  static auto Fields(auto& s) { return std::tie(s.node, s.offset); }
};

}  // namespace threescore::ast
