#include "engine/expression/graph.h"

#include <algorithm>

#include "engine/vector/batch_width.h"

namespace threescore {
namespace {

bool IsNumber(const Type& type) { return type.representation() <= Representation::kNumeric; }

bool HasCheapStep(const Node& node) {
  const Expr& expr = *node.expr;
  if (expr.kind == ExprKind::kColumn || expr.kind == ExprKind::kIsNull || node.keeps_vector)
    return true;
  if (!IsNumber(expr.type) || !std::ranges::all_of(node.argument_types, IsNumber)) return false;
  if (expr.kind != ExprKind::kCall) return true;
  const std::string& name = expr.function->name;
  return name == "+" || name == "-" || name == "*" ||
         (IsCast(*expr.function) && !expr.function->can_fail);
}

bool IsNumberCast(const Node& node) {
  return IsCast(*node.expr->function) && IsNumber(node.expr->type) &&
         std::ranges::all_of(node.argument_types, IsNumber);
}

// Unlike factorial(n) or repeat('x', n), these cost about the same for any argument.
bool HasEvenCost(const Node& call) {
  constexpr std::string_view kOfNumbers[] = {
      "/", "%", "mod", "abs", "floor", "ceil", "round", "trunc", "sqrt", "sign", "width_bucket"};
  const auto is_time = [](const Type& type) {
    return type.id == TypeId::kDate || type.id == TypeId::kTimestamp ||
           type.id == TypeId::kTimestampTz;
  };
  const ScalarFunction& function = *call.expr->function;
  return call.is_cheap || IsNumberCast(call) || std::ranges::any_of(call.argument_types, is_time) ||
         std::ranges::count(kOfNumbers, function.name) > 0;
}

bool MayTabulate(const Node& node) {
  const Expr& expr = *node.expr;
  if (expr.kind == ExprKind::kColumn)
    return IsInteger(expr.type.id) || expr.type.id == TypeId::kDate ||
           expr.type.id == TypeId::kNumeric;
  if (node.is_volatile || node.column == Node::kNone || node.column == Node::kSeveral) return false;
  const auto fits = [](const Node* part) { return part->may_tabulate || part->is_constant(); };
  if (!std::ranges::all_of(node.arguments, fits)) return false;
  return expr.kind != ExprKind::kCall || (HasEvenCost(node) && !expr.function->needs_session);
}

// Whether it is `x < constant` or the like, and may be moved.
bool IsLimit(const Node& node) {
  const Expr& expr = *node.expr;
  if (expr.kind != ExprKind::kCompare || node.can_fail || node.is_volatile) return false;
  const Expr& limit = *expr.arguments[1];
  return expr.op >= CompareOp::kLess && expr.op <= CompareOp::kGreaterOrEqual &&
         limit.kind == ExprKind::kConstant && !limit.value.is_null();
}

bool IsSameNode(const Node& node, const Expr& expr, const std::vector<Node*>& arguments) {
  const Expr& other = *node.expr;
  if (node.arguments != arguments) return false;
  if (arguments.empty() || expr.kind == ExprKind::kIn) return SameExpr(other, expr);
  return other.kind == expr.kind && other.op == expr.op && other.function == expr.function &&
         other.type == expr.type && other.value.IdenticalTo(expr.value);
}

}  // namespace

Node* ExprGraph::Add(const ExprPtr& expr) {
  const auto known = by_address_.find(expr);
  if (known != by_address_.end()) return Use(known->second);
  std::vector<Node*> arguments;
  for (const ExprPtr& argument : expr->arguments) {
    arguments.push_back(Add(argument));
    if (expr->kind == ExprKind::kIn) break;
  }
  if (expr->kind == ExprKind::kAnd) FuseRanges(arguments);
  return by_address_[expr] = Intern(expr, std::move(arguments));
}

Node* ExprGraph::Use(Node* node) {
  if (++node->uses == 2) node->memo = memos_++;
  return node;
}

size_t ExprGraph::MostRows(bool has_run) const {
  constexpr size_t kTrialRows = 32;
  if (builders_.empty()) return SIZE_MAX;
  if (!has_run) return kTrialRows;
  size_t row_bytes = 0;
  for (const Node* node : builders_) row_bytes += node->row_bytes;
  return RowsPerBatch(row_bytes);
}

Node* ExprGraph::Intern(const ExprPtr& expr, std::vector<Node*> arguments, bool is_range) {
  size_t hash = arguments.empty() ? HashExpr(*expr) : static_cast<size_t>(expr->kind);
  for (const Node* argument : arguments) hash = hash * 31 + std::hash<const Node*>()(argument);
  for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry) {
    if (IsSameNode(*entry->second, *expr, arguments)) return Use(entry->second);
  }
  Node& node = nodes_.emplace_back();
  node.expr = expr;
  node.arguments = std::move(arguments);
  node.is_range = is_range;
  Describe(node);
  if (node.builds) builders_.push_back(&node);
  if (!node.is_volatile) by_hash_.emplace(hash, &node);
  return Use(&node);
}

void ExprGraph::Describe(Node& node) const {
  const Expr& expr = *node.expr;
  CHECK(expr.kind != ExprKind::kParameter);
  if (expr.kind == ExprKind::kColumn) {
    node.column = std::ranges::find(input_, expr.column) - input_.begin();
    CHECK(node.column < input_.size());
    node.reads_strings = expr.type.representation() == Representation::kString;
  }
  if (expr.function != nullptr) {
    node.is_volatile = expr.function->volatility == Volatility::kVolatile;
    node.can_fail = expr.function->can_fail && CanFail(expr);
    node.keeps_vector = KeepsVector(*expr.function);
  }
  for (const Node* argument : node.arguments) {
    node.argument_types.push_back(argument->expr->type);
    node.reads_strings |= argument->reads_strings;
    node.is_volatile |= argument->is_volatile;
    node.can_fail |= argument->can_fail;
    node.is_costly |= argument->is_costly && !argument->is_constant();
    if (argument->column == Node::kNone || argument->column == node.column) continue;
    node.column = node.column == Node::kNone ? argument->column : Node::kSeveral;
  }
  node.is_cheap = HasCheapStep(node);
  node.is_costly |= expr.kind == ExprKind::kCall && !node.is_cheap && !IsNumberCast(node);
  node.may_tabulate = MayTabulate(node);
  node.builds = expr.kind == ExprKind::kCall && !node.keeps_vector && !node.is_constant() &&
                CanBeWide(expr.type);
}

void ExprGraph::FuseRanges(std::vector<Node*>& terms) {
  std::unordered_map<const Node*, size_t> open;  // By operand, the place of an unpaired limit.
  std::vector<Node*> fused;
  for (Node* term : terms) {
    if (IsLimit(*term)) {
      const auto [entry, added] = open.try_emplace(term->arguments[0], fused.size());
      if (!added) {
        Node*& first = fused[entry->second];
        first = Intern(MakeAnd({first->expr, term->expr}), {first, term}, true);
        open.erase(entry);
        continue;
      }
    }
    fused.push_back(term);
  }
  terms = std::move(fused);
}

}  // namespace threescore
