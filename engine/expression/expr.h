#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "engine/functions/cast.h"
#include "engine/functions/function.h"

namespace threescore {

// Names a column within one statement's plan. Each is defined by exactly one plan node.
using ColumnId = uint32_t;

enum class ExprKind : uint8_t {
  kColumn,
  kConstant,
  kParameter,  // Replaced by a constant before planning.
  kCall,       // Functions, arithmetic and casts.
  kCompare,    // Two arguments of one equality family.
  kAnd,        // Two or more arguments. One is not evaluated on rows that those before it decide.
  kOr,
  kNot,
  kIsNull,    // Of the value as a whole, also for a record.
  kCase,      // when, then, when, then, ..., else. A branch sees only its own rows.
  kCoalesce,  // An argument sees only the rows that are still NULL.
  kIn,        // The first argument, against the others, which are constants of its family.
};

enum class CompareOp : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kNotDistinct,  // Never NULL.
};

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;

// A typed scalar expression. Immutable, so trees share their parts. Subqueries are not expressions:
// the binder turns them into joins.
struct Expr {
  ExprKind kind = ExprKind::kConstant;
  CompareOp op = CompareOp::kEqual;
  Type type;
  std::vector<ExprPtr> arguments;
  ColumnId column = 0;
  uint32_t parameter = 0;  // From 0.
  Value value;             // For a kCall that needs the session: the role that it runs as, or NULL.
  const ScalarFunction* function = nullptr;

  void Serialize(ByteWriter& writer) const;
  static Expr Deserialize(ByteReader& reader);
};

ExprPtr MakeColumn(ColumnId column, Type type);
ExprPtr MakeConstant(Value value, Type type);
ExprPtr MakeBool(bool truth);
ExprPtr MakeParameter(uint32_t parameter, Type type);
ExprPtr MakeCall(const ScalarFunction& function, std::vector<ExprPtr> arguments, Type result);
// Returns `input` if it has that type already. Requires that the cast exists.
ExprPtr MakeCast(ExprPtr input, const Type& to, CastContext context);
ExprPtr MakeCompare(CompareOp op, ExprPtr left, ExprPtr right);
// Both flatten nested ones and skip null pointers; of none they give true and false.
ExprPtr MakeAnd(std::vector<ExprPtr> arguments);
ExprPtr MakeOr(std::vector<ExprPtr> arguments);
ExprPtr MakeNot(ExprPtr argument);
ExprPtr MakeIsNull(ExprPtr argument);
ExprPtr MakeCase(std::vector<ExprPtr> arguments, Type type);
ExprPtr MakeCoalesce(std::vector<ExprPtr> arguments, Type type);
ExprPtr MakeIn(std::vector<ExprPtr> arguments);
ExprPtr WithArguments(const Expr& expr, std::vector<ExprPtr> arguments);

// The operator that gives the same result with its arguments swapped.
CompareOp Commute(CompareOp op);
// The terms of an AND; none for a null pointer or constant true.
std::vector<ExprPtr> Conjuncts(const ExprPtr& predicate);

bool SameExpr(const Expr& a, const Expr& b);
size_t HashExpr(const Expr& expr);
bool AnyOf(const Expr& expr, const std::function<bool(const Expr&)>& test);
bool IsVolatile(const Expr& expr);
// Whether it can run only on the control node.
bool NeedsSession(const Expr& expr);
bool CanFail(const Expr& expr);
// Sorted, without repeats.
std::vector<ColumnId> ColumnsOf(const Expr& expr);
// Rebuilds the tree from the leaves up. `rewrite` returns its argument to leave a node alone.
ExprPtr Transform(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& rewrite);

}  // namespace threescore
