#include "engine/expression/frame.h"

#include <algorithm>
#include <numeric>

#include "engine/expression/compare.h"
#include "engine/expression/evaluator.h"
#include "engine/expression/value_check.h"
#include "engine/functions/session_services.h"
#include "engine/vector/access.h"
#include "engine/vector/batch_width.h"
#include "engine/vector/booleans.h"
#include "engine/vector/dictionary_entries.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

// A cheap node runs on all rows if at least one in kCheapShare needs it; another, one in two.
constexpr size_t kCheapShare = 32;

Vector AsConstant(Vector one_row, size_t rows) {
  one_row.constant = true;
  one_row.contiguous = false;
  one_row.size = rows;
  return one_row;
}

size_t CountRows(const Mask& mask, size_t rows) {
  return mask != nullptr ? CountSet(mask.get(), rows) : 0;
}

Mask Both(const Mask& a, const Mask& b, size_t rows) {
  return a != nullptr && b != nullptr ? AndMasks(a.get(), b.get(), rows) : nullptr;
}

const Type& TypeOfOnlyColumn(const Node& node) {
  const auto reader = std::ranges::find(node.arguments, node.column, &Node::column);
  return reader == node.arguments.end() ? node.expr->type : TypeOfOnlyColumn(**reader);
}

// Narrow integers, or codes in place of strings.
Vector AsSmallTable(const Type& type, Vector results) {
  if (results.constant || results.dictionary != nullptr) return results;
  if (HasBounds(results)) return Narrow(results);
  if (type.representation() != Representation::kString || results.nulls != nullptr) return results;
  Vector codes = Vector::Allocate(Layout::kInt32, results.size);
  std::iota(codes.mutable_values<int32_t>(), codes.mutable_values<int32_t>() + codes.size, 0);
  codes = Narrow(codes);
  codes.dictionary = std::make_shared<const Vector>(std::move(results));
  return codes;
}

Vector IsNull(const Vector& vector) {
  if (vector.constant || vector.nulls == nullptr)
    return ConstantBool(vector.IsNull(0), vector.size);
  return BoolsFromMask(vector.nulls, vector.size);
}

}  // namespace

const Vector& Frame::Column(size_t index) {
  if (batch_ != nullptr) return batch_->column(index);
  if (only_column_ != nullptr) return *only_column_;
  const auto taken = taken_columns_.find(index);
  if (taken != taken_columns_.end()) return taken->second;
  return taken_columns_.emplace(index, Take(parent_->Column(index), *selection_)).first->second;
}

const Vector* Frame::CodedColumn(const Node& node) {
  if (!node.reads_strings || node.column == Node::kSeveral || node.is_volatile) return nullptr;
  if (node.can_fail && environment_.hides_rows) return nullptr;
  const Vector& column = Column(node.column);
  return column.dictionary != nullptr && !column.constant ? &column : nullptr;
}

std::optional<Vector> Frame::Recall(size_t memo) const {
  if (memo < memos_.size() && memos_[memo]) return memos_[memo];
  if (parent_ == nullptr) return std::nullopt;
  const std::optional<Vector> whole = parent_->Recall(memo);
  return whole ? std::optional(Take(*whole, *selection_)) : std::nullopt;
}

Vector Frame::Evaluate(Node& node) {
  if (node.expr->kind == ExprKind::kColumn) return Column(node.column);
  if (node.is_constant()) {
    if (!node.constant) {
      const Vector one_row{.size = 1};
      node.constant = Frame(one_row, environment_).ComputeStep(node);
    }
    return AsConstant(*node.constant, rows_);
  }
  if (node.memo == Node::kNone) return Compute(node);
  std::optional<Vector> result = Recall(node.memo);
  if (!result) {
    result = Compute(node);
    memos_.resize(std::max(memos_.size(), node.memo + 1));
    memos_[node.memo] = result;
  }
  return *std::move(result);
}

bool Frame::IsCheap(const Node& node) {
  if (node.is_constant()) return true;
  const Vector* coded = CodedColumn(node);
  if (coded != nullptr && coded->dictionary->size <= rows_) return true;
  return node.is_cheap &&
         std::ranges::all_of(node.arguments, [&](const Node* part) { return IsCheap(*part); });
}

std::optional<Vector> Frame::TryOnAllRows(Node& node, size_t needed) {
  if (needed == rows_) return Evaluate(node);
  if (node.is_volatile || node.failed_on_other_rows) return std::nullopt;
  if (node.can_fail && environment_.hides_rows && !node.is_constant()) return std::nullopt;
  // What fails for some rows may take very long, or much memory, for others.
  const bool most_need_it = needed * 2 >= rows_ && !node.can_fail;
  const bool pays =
      node.is_constant() || most_need_it || (needed * kCheapShare >= rows_ && IsCheap(node));
  if (!pays) return std::nullopt;
  try {
    return Evaluate(node);
  } catch (const SqlError&) {
    node.failed_on_other_rows = true;
    return std::nullopt;
  }
}

Branch Frame::EvaluateBranch(Node& node, const Mask& rows, size_t count) {
  if (std::optional<Vector> all = TryOnAllRows(node, count)) return {rows, *std::move(all)};
  Selection selection = Selection::FromMask(rows, rows_);
  Vector values = Frame(*this, selection).Evaluate(node);
  return {rows, std::move(values), std::move(selection)};
}

Vector Frame::EvaluateWhere(Node& node, const Mask& rows, size_t count) {
  Branch branch = EvaluateBranch(node, rows, count);
  if (!branch.only) return std::move(branch.values);
  return MergeBranches(node.expr->type, {std::move(branch)}, rows_);
}

Vector Frame::Compute(Node& node) {
  if (node.keeps_vector) return Evaluate(*node.arguments[0]);
  if (const Vector* coded = CodedColumn(node)) {
    if (std::optional<Vector> result = ComputeByDictionary(node, *coded)) return *std::move(result);
  }
  if (std::optional<Vector> result = ComputeByRange(node)) return *std::move(result);
  return ComputeStep(node);
}

std::optional<Vector> Frame::ComputeByDictionary(Node& node, const Vector& coded) {
  const Type& type = node.expr->type;
  std::optional<Vector> result = node.by_dictionary.Map(coded, type, [&](const Vector& entries) {
    const Vector column = EntriesAsColumn(TypeOfOnlyColumn(node), entries);
    return Frame(column, environment_).ComputeStep(node);
  });
  return result ? std::optional(WithResultForNulls(node, *std::move(result), coded)) : std::nullopt;
}

std::optional<Vector> Frame::ComputeByRange(Node& node) {
  if (!node.may_tabulate || !node.is_costly || only_column_ != nullptr) return std::nullopt;
  const Vector& keys = Column(node.column);
  if (rows_ == 1 || keys.constant || !HasBounds(keys) || keys.display_scales != nullptr)
    return std::nullopt;
  std::optional<Vector> result = node.by_range.Map(keys, [&](const Vector& all) {
    return AsSmallTable(node.expr->type, Frame(all, environment_).ComputeStep(node));
  });
  return result ? std::optional(WithResultForNulls(node, *std::move(result), keys)) : std::nullopt;
}

Vector Frame::WithResultForNulls(Node& node, Vector result, const Vector& column) {
  if (CountRows(column.nulls, rows_) == 0) return result;
  const Vector null = Vector::Constant(TypeOfOnlyColumn(node), {}, 1);
  const Vector for_null = AsConstant(Frame(null, environment_).ComputeStep(node), rows_);
  if (for_null.IsNull(0)) return WithNulls(std::move(result), column.nulls);
  return MergeBranches(node.expr->type,
                       {{FilledMask(rows_, true), result}, {column.nulls, for_null}}, rows_);
}

Vector Frame::ComputeStep(Node& node) {
  const Expr& expr = *node.expr;
  switch (expr.kind) {
    case ExprKind::kCall:
      return ComputeCall(node);
    case ExprKind::kCompare: {
      const Vector left = Evaluate(*node.arguments[0]);
      return Compare(expr.op, node.argument_types[0], left, Evaluate(*node.arguments[1]));
    }
    case ExprKind::kAnd:
    case ExprKind::kOr:
      return node.is_range ? ComputeRange(node) : ComputeJunction(node);
    case ExprKind::kNot:
      return Not(Evaluate(*node.arguments[0]));
    case ExprKind::kIsNull:
      return IsNull(Evaluate(*node.arguments[0]));
    case ExprKind::kCase:
      return ComputeCase(node);
    case ExprKind::kCoalesce:
      return ComputeCoalesce(node);
    case ExprKind::kIn:
      return ComputeIn(node);
    default:
      return Vector::Constant(expr.type, expr.value, rows_);
  }
}

Vector Frame::ComputeCall(Node& node) {
  const ScalarFunction& function = *node.expr->function;
  const Type& type = node.expr->type;
  std::vector<Vector> arguments;
  arguments.reserve(node.arguments.size());
  bool runs_once = function.volatility != Volatility::kVolatile;
  for (Node* part : node.arguments) {
    Vector& argument = arguments.emplace_back(Evaluate(*part));
    if (argument.dictionary != nullptr) {
      argument =
          argument.constant ? AsConstant(Flatten(Slice(argument, 0, 1)), rows_) : Flatten(argument);
    }
    runs_once &= argument.constant;
  }
  Mask nulls;
  for (Vector& argument : arguments) {
    if (function.strict && argument.constant && argument.IsNull(0)) {
      return Vector::Constant(type, {}, rows_);
    }
    if (function.strict && !argument.constant) nulls = OrMasks(nulls, argument.nulls, rows_);
    if (runs_once) argument.size = 1;
  }
  std::optional<Environment> as_other;
  if (const Value& user = node.expr->value; !user.is_null() && environment_.session != nullptr) {
    as_other.emplace(environment_).session = &environment_.session->As(user.integer());
  }
  const auto run = function.run != nullptr ? function.run : RunValueCheck;
  const Call call{arguments,      node.argument_types,
                  type,           runs_once ? 1 : rows_,
                  nulls.get(),    as_other ? *as_other : environment_,
                  node.call_cache};
  const bool is_paced = !node.is_cheap && function.volatility != Volatility::kVolatile;
  Vector result = is_paced ? node.pace.Run(run, call) : run(call);
  if (node.builds) node.row_bytes = AverageRowBytes(result);
  return runs_once ? AsConstant(std::move(result), rows_) : WithNulls(std::move(result), nulls);
}

Vector Frame::ComputeRange(Node& node) {
  const auto limit = [&](const Node& test) {
    return RangeEnd{test.expr->op, Evaluate(*test.arguments[1])};
  };
  const Node& first = *node.arguments[0];
  return Between(first.argument_types[0], Evaluate(*first.arguments[0]), limit(first),
                 limit(*node.arguments[1]));
}

Vector Frame::ComputeJunction(Node& node) {
  const bool decisive = node.expr->kind == ExprKind::kOr;
  Mask open = FilledMask(rows_, true);  // The rows that no term has decided.
  size_t count = rows_;
  Mask nulls;
  for (Node* term : node.arguments) {
    const Vector truths = EvaluateWhere(*term, open, count);
    count = ClearRowsThatAre(decisive, truths, open.get());
    if (count == 0) return ConstantBool(decisive, rows_);
    nulls = OrMasks(nulls, NullRows(truths), rows_);
  }
  return WithNulls(BoolsFromMask(decisive ? NotMask(open.get(), rows_) : open, rows_),
                   Both(nulls, open, rows_));
}

Vector Frame::ComputeCase(Node& node) {
  std::vector<Branch> branches;
  Mask open = FilledMask(rows_, true);
  size_t count = rows_;
  for (size_t i = 0; i + 1 < node.arguments.size() && count > 0; i += 2) {
    Mask chosen = RowsThatAre(true, EvaluateWhere(*node.arguments[i], open, count));
    if (count < rows_) chosen = Both(chosen, open, rows_);
    const size_t chosen_count = CountRows(chosen, rows_);
    if (chosen_count == 0) continue;
    branches.push_back(EvaluateBranch(*node.arguments[i + 1], chosen, chosen_count));
    count = ClearWhereEqual(chosen.get(), 1, rows_, open.get());
  }
  if (count > 0) branches.push_back(EvaluateBranch(*node.arguments.back(), open, count));
  return MergeBranches(node.expr->type, std::move(branches), rows_);
}

Vector Frame::ComputeCoalesce(Node& node) {
  std::vector<Branch> branches;
  Mask open = FilledMask(rows_, true);
  size_t count = rows_;
  for (size_t i = 0; i < node.arguments.size() && count > 0; ++i) {
    Vector values = EvaluateWhere(*node.arguments[i], open, count);
    Mask still_null = Both(NullRows(values), open, rows_);
    branches.push_back({std::move(open), std::move(values)});
    open = std::move(still_null);
    count = CountRows(open, rows_);
  }
  return MergeBranches(node.expr->type, std::move(branches), rows_);
}

Vector Frame::ComputeIn(Node& node) {
  if (node.in_list == nullptr) {
    std::vector<Value> items;
    for (const ExprPtr& item : std::span(node.expr->arguments).subspan(1)) {
      items.push_back(EvaluateConstant(item, environment_));
    }
    node.in_list = std::make_unique<InList>(node.argument_types[0], std::move(items));
  }
  return node.in_list->Contains(Evaluate(*node.arguments[0]));
}

}  // namespace threescore
