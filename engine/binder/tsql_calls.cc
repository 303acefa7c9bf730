#include <algorithm>
#include <array>

#include "engine/binder/collations.h"
#include "engine/binder/expressions.h"
#include "engine/binder/object_names.h"
#include "engine/binder/operators.h"
#include "engine/binder/overload.h"
#include "engine/binder/tsql.h"
#include "engine/functions/registry.h"
#include "engine/parser/tsql_hints.h"
#include "engine/types/collation.h"

namespace threescore::binder {
namespace {

using enum TypeId;

bool HasUserFunction(const Binding& binding, const ast::QualifiedName& name) {
  return std::ranges::any_of(FindFunctions(binding, name), std::identity());
}

bool IsPlain(const ast::FunctionCall& call) {
  return !call.star && !call.distinct && call.order_by.empty() && call.filter == nullptr &&
         call.argument_names.empty() && !call.variadic && call.over == nullptr;
}

bool LooksLikeNumber(std::string_view text) {
  return text.find_first_of("0123456789") != text.npos &&
         text.find_first_not_of("0123456789+-. ") == text.npos;
}

// T-SQL makes a string of anything, and keeps a char(n)'s padding.
ExprPtr AsString(Binding& binding, const Operand& operand) {
  const std::span given(&operand.type(), 1);
  const Type text = WithDatabaseCollation(binding, WithMergedCollation(kText, given), given);
  if (operand.type().id == kBpchar) return CallBuiltIn("with_padding", {operand.expr}, text);
  return operand.type().id == kVarchar ? operand.expr : ConvertArgument(binding, operand, text);
}

ExprPtr StringArgument(Scope& scope, const ast::FunctionCall& call, size_t index,
                       std::string otherwise = "") {
  if (index >= call.arguments.size()) return MakeConstant(Value(std::move(otherwise)), kText);
  return AsString(scope.binding, BindExpr(scope, *call.arguments[index]));
}

// Unlike COALESCE, it has the first argument's type.
ExprPtr BindIsNull(Scope& scope, const ast::FunctionCall& call) {
  const std::vector<Operand> operands = BindExprs(scope, call.arguments);
  const std::vector<Type> types = TypesOf(operands);
  const Type type = operands[0].is_unknown() ? CommonType(operands, "ISNULL")
                                             : WithMergedCollation(types[0].WithoutDomain(), types);
  ExprPtr fallback = operands[1].expr;
  if (IsInteger(type.id) && fallback->type.id == kNumeric) {
    fallback = CallExactly("trunc", {kNumeric}, {fallback});
  }
  return MakeCoalesce({ConvertArgument(scope.binding, operands[0], type),
                       ConvertArgument(scope.binding, {fallback, operands[1].syntax}, type)},
                      type);
}

ExprPtr BindGetDate(Scope&, const ast::FunctionCall&) {
  return MakeCast(CallExactly("statement_timestamp", {}, {}), WithModifiers(kTimestamp, {3}),
                  CastContext::kExplicit);
}

// Without the trailing blanks.
ExprPtr BindLen(Scope& scope, const ast::FunctionCall& call) {
  const Operand operand = BindExpr(scope, *call.arguments[0]);
  if (operand.type().id == kBytea) return CallExactly("length", {kBytea}, {operand.expr});
  return CallExactly("length", {kText},
                     {CallExactly("rtrim", {kText}, {AsString(scope.binding, operand)})});
}

ExprPtr BindQuoteName(Scope& scope, const ast::FunctionCall& call) {
  const ExprPtr name = StringArgument(scope, call, 0);
  return CallBuiltIn("tsql_quotename", {name, StringArgument(scope, call, 1)},
                     WithMergedCollation(kText, {&name->type, 1}));
}

ExprPtr BindObjectId(Scope& scope, const ast::FunctionCall& call) {
  return CallBuiltIn("tsql_object_id",
                     {StringArgument(scope, call, 0), StringArgument(scope, call, 1)}, kInt4);
}

// With no argument, a function of these is about the current database or schema.
ExprPtr BindLookUp(Scope& scope, const ast::FunctionCall& call) {
  const std::string name = "tsql_" + call.name.name;
  if (call.arguments.empty()) return CallExactly(name, {}, {});
  if (name.ends_with("_id")) return CallExactly(name, {kText}, {StringArgument(scope, call, 0)});
  return CallExactly(name, {kInt8},
                     {ConvertArgument(scope.binding, BindExpr(scope, *call.arguments[0]), kInt8)});
}

struct TsqlFunction {
  std::string_view name;
  size_t least, most;  // Arguments.
  ExprPtr (*bind)(Scope& scope, const ast::FunctionCall& call);
};

constexpr auto kFunctions = std::to_array<TsqlFunction>({
    {"dateadd", 3, 3, BindDateAdd},
    {"datediff", 3, 3, BindDateDiff},
    {"datediff_big", 3, 3, BindBigDateDiff},
    {"datepart", 2, 2, BindDatePart},
    {"db_id", 0, 1, BindLookUp},
    {"db_name", 0, 1, BindLookUp},
    {"getdate", 0, 0, BindGetDate},
    {"isnull", 2, 2, BindIsNull},
    {"len", 1, 1, BindLen},
    {"object_id", 1, 2, BindObjectId},
    {"object_name", 1, 1, BindLookUp},
    {"object_schema_name", 1, 1, BindLookUp},
    {"quotename", 1, 2, BindQuoteName},
    {"schema_id", 0, 1, BindLookUp},
    {"schema_name", 0, 1, BindLookUp},
});

// These start with a word that is no column, which is not the mistake to point at.
bool StartsWithWord(const Scope& scope, const ast::FunctionCall& call) {
  const std::string& name = call.name.name;
  const auto* word = call.arguments.empty() ? nullptr : call.arguments[0]->As<ast::ColumnRef>();
  if (word == nullptr || word->names.size() != 1) return false;
  if (name != "convert") return name == "try_convert" || name == "datename" || name == "datetrunc";
  return call.arguments.size() < 3 || !HasOwnColumn(scope, word->names[0], -1);
}

}  // namespace

ExprPtr CallExactly(std::string_view name, std::initializer_list<TypeId> types,
                    std::vector<ExprPtr> arguments) {
  const ScalarFunction& function = FunctionRegistry::Get().Scalar(name, types);
  return MakeCall(function, std::move(arguments), function.result);
}

ExprPtr ConvertArgument(Binding& binding, const Operand& operand, const Type& to) {
  const Operand unseen = operand.is_unknown() ? operand : Operand{operand.expr};
  if (ExprPtr converted = TryCoerce(binding, unseen, to, CastContext::kExplicit)) return converted;
  throw SqlError(SqlState::kDatatypeMismatch, "cannot convert an argument of type {} to {}",
                 TypeLabel(operand.type()), TypeLabel(to))
      .At(operand.offset());
}

ExprPtr BindTsqlCall(Scope& scope, const ast::FunctionCall& call, const ast::Expr& syntax) {
  const std::string& name = call.name.name;
  const auto* function = std::ranges::find(kFunctions, name, &TsqlFunction::name);
  const bool is_known = function != kFunctions.end() || name == "count_big";
  if (!call.name.schema.empty() || !(is_known || StartsWithWord(scope, call)) ||
      HasUserFunction(scope.binding, call.name)) {
    return nullptr;
  }
  if (!is_known) {
    throw SqlError(SqlState::kUndefinedFunction, "T-SQL's function {} does not exist", name)
        .Hint("{}", HintForTsqlFunction(name))
        .At(syntax.offset);
  }
  if (function == kFunctions.end()) {
    auto count = std::make_shared<ast::Expr>(syntax);
    auto& renamed = std::get<ast::FunctionCall>(count->node);
    renamed.name = {.schema = "pg_catalog", .name = "count", .offset = call.name.offset};
    scope.binding.implied_syntax.push_back(count);
    return BindNode(scope, renamed, syntax);
  }
  const size_t count = call.arguments.size();
  if (IsPlain(call) && count >= function->least && count <= function->most) {
    return function->bind(scope, call);
  }
  throw SqlError(SqlState::kUndefinedFunction, "function {} takes {}{} plain argument{}", name,
                 function->least < function->most ? fmt::format("{} or ", function->least) : "",
                 function->most, function->most == 1 ? "" : "s")
      .At(syntax.offset);
}

ExprPtr BindStringSum(Binding& binding, const ast::QualifiedName& name, const Operand& left,
                      const Operand& right) {
  if (name.name != "+" || !name.schema.empty()) return nullptr;
  const ast::QualifiedName joining = ImpliedOperator("||", name.offset);
  if (left.type().id == kBytea && right.type().id == kBytea) {
    return BindOperator(binding, joining, left, right);
  }
  // Parameters, NULLs and digits alone may as well be meant as numbers.
  const auto is_string = [](const Operand& side) {
    const Value& value = side.expr->value;
    return IsText(side.type().id) || (side.is_unknown() && side.expr->kind == ExprKind::kConstant &&
                                      !value.is_null() && !LooksLikeNumber(value.string()));
  };
  const auto may_be = [](const Operand& side) {
    return side.is_unknown() || IsText(side.type().id);
  };
  if (!may_be(left) || !may_be(right) || !(is_string(left) || is_string(right))) return nullptr;
  return BindOperator(binding, joining, {AsString(binding, left)}, {AsString(binding, right)});
}

Operand BindPrefixOperand(Scope& scope, const ast::Operator& prefix) try {
  return BindExpr(scope, *prefix.right);
} catch (SqlError& error) {
  if (error.state() == SqlState::kUndefinedColumn && prefix.name.name.starts_with('@') &&
      error.hint().empty()) {
    error.Hint(
        "There are no variables. Write a parameter such as $1, or a function such as "
        "version() or pg_backend_pid().");
  }
  throw;
}

ast::ExprPtr TakeTop(Binding& binding, std::vector<ast::SelectItem>& items) {
  const ast::ExprPtr first = items.front().expr;
  const auto* call = first->As<ast::FunctionCall>();
  if (call == nullptr || call->name.name != "top" || !call->name.schema.empty() ||
      !IsPlain(*call) || call->arguments.size() != 1 || items.front().alias.empty() ||
      HasUserFunction(binding, call->name)) {
    return nullptr;
  }
  items.front().expr = binding.implied_syntax.emplace_back(
      std::make_shared<ast::Expr>(ast::ColumnRef{{items.front().alias}}, first->offset));
  return call->arguments[0];
}

}  // namespace threescore::binder
