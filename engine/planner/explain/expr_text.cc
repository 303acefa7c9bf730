#include "engine/planner/explain/expr_text.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "engine/planner/draft/steps.h"

namespace threescore::planner {
namespace {

constexpr size_t kMaxListItems = 20;
// In the order of CompareOp.
constexpr std::string_view kCompareSymbols[] = {
    "=", "<>", "<", "<=", ">", ">=", "IS NOT DISTINCT FROM"};

bool IsOperator(const Expr& expr) {
  if (expr.kind != ExprKind::kCall || IsCast(*expr.function)) return false;
  const auto first = static_cast<unsigned char>(expr.function->name[0]);
  return std::isalpha(first) == 0 && first != '_' && expr.arguments.size() <= 2;
}

std::string ConstantText(const Expr& constant) {
  if (constant.value.is_null()) return "NULL";
  if (constant.type.id == TypeId::kBool) return constant.value.integer() != 0 ? "true" : "false";
  std::string text;
  AppendText(constant.type, constant.value, FormatSettings(), text);
  if (InfoOf(constant.type.id).category == 'N') return text;
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

}  // namespace

ExprText::ExprText(const Query& query) {
  struct Source {
    std::string name, table;
  };
  std::map<ColumnId, Source> sources;
  std::unordered_map<std::string, size_t> uses;
  ForEachNode(query, [&](const Plan& plan) {
    const Scan* scan = plan.As<Scan>();
    ForEachDefinedColumn(plan.step, [&](const Column& column) {
      const bool unnamed = column.name.empty() || column.name == "?column?";
      const Source& source = sources[column.id] = {unnamed ? "column" : column.name,
                                                   scan != nullptr ? scan->table->shape.name : ""};
      if (scan != nullptr) ++uses[source.name];
    });
  });
  std::unordered_map<std::string, size_t> seen;
  for (const bool stored : {true, false}) {
    for (const auto& [id, source] : sources) {
      if (source.table.empty() == stored) continue;
      std::string name =
          stored && uses[source.name] > 1 ? source.table + "." + source.name : source.name;
      const size_t number = ++seen[name];
      names_[id] = number == 1 ? name : fmt::format("{}#{}", name, number);
    }
  }
}

std::string ExprText::Names(const std::vector<ColumnId>& columns) const {
  std::string text;
  for (const ColumnId id : columns) text += (text.empty() ? "" : ", ") + Name(id);
  return text;
}

std::string ExprText::Operand(const Expr& expr) const {
  const bool bare = expr.arguments.empty() || expr.kind == ExprKind::kCoalesce ||
                    expr.kind == ExprKind::kCase ||
                    (expr.kind == ExprKind::kCall && !IsOperator(expr));
  return bare ? Text(expr) : "(" + Text(expr) + ")";
}

std::string ExprText::List(const Expr& expr, size_t first) const {
  const size_t end = std::min(expr.arguments.size(), first + kMaxListItems);
  std::string text;
  for (size_t i = first; i < end; ++i) text += (i == first ? "" : ", ") + Text(*expr.arguments[i]);
  if (end < expr.arguments.size())
    text += fmt::format(", and {} more", expr.arguments.size() - end);
  return "(" + text + ")";
}

std::string ExprText::CallText(const Expr& call) const {
  const std::string& name = call.function->name;
  if (IsCast(*call.function)) return Operand(*call.arguments[0]) + "::" + call.type.ToString();
  if (!IsOperator(call)) return name + List(call, 0);
  if (call.arguments.size() == 1) return name + Operand(*call.arguments[0]);
  return fmt::format("{} {} {}", Operand(*call.arguments[0]), name, Operand(*call.arguments[1]));
}

std::string ExprText::CaseText(const Expr& expr) const {
  std::string text = "CASE";
  for (size_t i = 0; i + 1 < expr.arguments.size(); i += 2) {
    text += fmt::format(" WHEN {} THEN {}", Text(*expr.arguments[i]), Text(*expr.arguments[i + 1]));
  }
  return fmt::format("{} ELSE {} END", text, Text(*expr.arguments.back()));
}

std::string ExprText::Text(const Expr& expr) const {
  const std::vector<ExprPtr>& arguments = expr.arguments;
  switch (expr.kind) {
    case ExprKind::kColumn:
      return Name(expr.column);
    case ExprKind::kConstant:
      return ConstantText(expr);
    case ExprKind::kParameter:
      return fmt::format("${}", expr.parameter + 1);
    case ExprKind::kCall:
      return CallText(expr);
    case ExprKind::kCompare:
      return fmt::format("{} {} {}", Operand(*arguments[0]),
                         kCompareSymbols[static_cast<size_t>(expr.op)], Operand(*arguments[1]));
    case ExprKind::kNot:
      return "NOT " + Operand(*arguments[0]);
    case ExprKind::kIsNull:
      return Operand(*arguments[0]) + " IS NULL";
    case ExprKind::kCase:
      return CaseText(expr);
    case ExprKind::kCoalesce:
      return "COALESCE" + List(expr, 0);
    case ExprKind::kIn:
      return Operand(*arguments[0]) + " IN " + List(expr, 1);
    case ExprKind::kAnd:
    case ExprKind::kOr:
      break;
  }
  std::string text;
  for (const ExprPtr& term : arguments) {
    if (!text.empty()) text += expr.kind == ExprKind::kAnd ? " AND " : " OR ";
    const bool nested = term->kind == ExprKind::kAnd || term->kind == ExprKind::kOr;
    text += nested ? Operand(*term) : Text(*term);
  }
  return text;
}

}  // namespace threescore::planner
