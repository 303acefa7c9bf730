// What fraction of rows a predicate keeps, and how many values an expression has.
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "engine/expression/evaluator.h"
#include "engine/planner/cost/estimator.h"
#include "engine/planner/draft/properties.h"
#include "engine/vector/distribution_hash.h"

namespace threescore::planner {
namespace {

constexpr double kUnknownSelectivity = 0.25;
constexpr double kInequalitySelectivity = 1.0 / 3;
// The range of a computed column is a guess, so some rows are expected beyond it.
constexpr double kLeastGuessedSelectivity = 0.01;
// Fewer matches in a sample say only that the predicate is rare.
constexpr size_t kTrustedMatches = 4;
constexpr size_t kDistinctSampleRows = 128;
// Setting up a longer IN list costs more than the sample tells.
constexpr size_t kMaxSampledArguments = 1000;

std::optional<double> AsNumber(const Type& type, const Value& value) {
  if (value.is_null()) return std::nullopt;
  double number = NAN;
  const Representation representation = type.representation();
  if (representation == Representation::kInteger) number = value.integer();
  if (representation == Representation::kFloat) number = value.real();
  if (representation == Representation::kNumeric) {
    number = std::strtod(value.numeric().ToString().c_str(), nullptr);
  }
  return std::isfinite(number) ? std::optional(number) : std::nullopt;
}

// A remainder has no more values than its divisor, if we take them to be of one sign.
double MostValues(const Expr& expr) {
  if (expr.kind != ExprKind::kCall || !IsInteger(expr.type.id)) return HUGE_VAL;
  if (expr.function->name != "%" && expr.function->name != "mod") return HUGE_VAL;
  const Expr& divisor = *expr.arguments[1];
  const auto number = IsConstant(divisor) ? AsNumber(divisor.type, divisor.value) : std::nullopt;
  return number ? std::max(std::abs(*number), 1.0) : HUGE_VAL;
}

// A sample also has the rows that a Barrier hides.
bool MayRunOnSample(const Expr& expr, const Draft& draft) {
  if (draft.hides_rows && !IsLeakproof(expr)) return false;
  const auto is_unfit = [](const Expr& part) {
    return part.kind == ExprKind::kParameter || part.arguments.size() > kMaxSampledArguments;
  };
  return !IsVolatile(expr) && !NeedsSession(expr) && !AnyOf(expr, is_unfit);
}

// A sample may be in the table's order, so the rows are spread over all of it.
Batch SpreadRows(const Batch& sample, size_t count) {
  const auto rows = AllocateArray<uint32_t>(count);
  for (size_t i = 0; i < count; ++i) rows.get()[i] = i * (sample.rows() / count);
  return sample.Select(Selection(rows, count));
}

size_t CountDistinct(const Type& type, const Vector& values) {
  std::vector<uint64_t> hashes(values.size);
  HashKeys({&type, 1}, {&values, 1}, hashes);
  std::ranges::sort(hashes);
  return std::unique(hashes.begin(), hashes.end()) - hashes.begin();
}

}  // namespace

std::optional<ValueRange> Estimator::RangeOf(const Expr& expr) {
  if (expr.kind != ExprKind::kColumn) return std::nullopt;
  const ColumnEstimate& estimate = column(expr.column);
  if (estimate.table == nullptr) return estimate.range;
  const FieldStatistics& field = estimate.table->fields[estimate.field];
  const auto low = AsNumber(expr.type, field.min), high = AsNumber(expr.type, field.max);
  return low && high ? std::optional(ValueRange{*low, *high}) : std::nullopt;
}

double Estimator::Distinct(const Expr& expr) {
  if (expr.kind == ExprKind::kColumn) return column(expr.column).distinct;
  if (expr.type.id == TypeId::kBool) return 2;
  if (expr.kind == ExprKind::kCall && expr.function->volatility == Volatility::kVolatile) {
    return HUGE_VAL;
  }
  const bool choice = expr.kind == ExprKind::kCase || expr.kind == ExprKind::kCoalesce;
  double distinct = choice ? 0 : 1;
  for (size_t i = 0; i < expr.arguments.size(); ++i) {
    if (expr.kind == ExprKind::kCase && i % 2 == 0 && i + 1 < expr.arguments.size()) continue;
    const double part = Distinct(*expr.arguments[i]);
    distinct = choice ? distinct + part : distinct * part;
  }
  return std::min(distinct, MostValues(expr));
}

double Estimator::CompareSelectivity(const Expr& comparison) {
  const Expr& left = *comparison.arguments[0];
  const Expr& right = *comparison.arguments[1];
  if (IsEquality(comparison) || comparison.op == CompareOp::kNotEqual) {
    const double equal = 1 / std::max(Distinct(left), Distinct(right));
    return IsEquality(comparison) ? equal : std::max(1 - equal, 0.5);
  }
  const std::optional<double> bound =
      IsConstant(right) ? AsNumber(right.type, right.value) : std::nullopt;
  const std::optional<ValueRange> range = bound ? RangeOf(left) : std::nullopt;
  if (!range || range->high <= range->low) return kInequalitySelectivity;
  const double below = (*bound - range->low) / (range->high - range->low);
  const bool less = comparison.op == CompareOp::kLess || comparison.op == CompareOp::kLessOrEqual;
  const ColumnEstimate& estimate = column(left.column);
  const double least = estimate.table != nullptr ? 1 / estimate.domain : kLeastGuessedSelectivity;
  return std::isfinite(below) ? std::clamp(less ? below : 1 - below, least, 1.0)
                              : kInequalitySelectivity;
}

double Estimator::Selectivity(const Expr& predicate) {
  const Exprs& arguments = predicate.arguments;
  double fraction = 1;
  switch (predicate.kind) {
    case ExprKind::kAnd:
      for (const ExprPtr& term : arguments) fraction *= Selectivity(*term);
      return fraction;
    case ExprKind::kOr:
      for (const ExprPtr& term : arguments) fraction *= 1 - Selectivity(*term);
      return 1 - fraction;
    case ExprKind::kNot:
      return 1 - Selectivity(*arguments[0]);
    case ExprKind::kCompare:
      return CompareSelectivity(predicate);
    case ExprKind::kIn:
      return std::min(1.0, (arguments.size() - 1) / Distinct(*arguments[0]));
    case ExprKind::kIsNull:
      if (arguments[0]->kind != ExprKind::kColumn) return kUnknownSelectivity;
      return std::clamp(column(arguments[0]->column).null_fraction, 0.05, 0.95);
    case ExprKind::kColumn:
      return 0.5;
    default:
      return kUnknownSelectivity;
  }
}

double Estimator::LargestShare(const ColumnSet& keys) {
  const std::optional<Batch> sample = keys.empty() ? std::nullopt : SampleOf(keys);
  if (!sample) return 0;
  std::vector<Type> types;
  std::vector<Vector> columns;
  for (const ColumnId id : keys) {
    columns.push_back(sample->column(types.size()));
    types.push_back(draft_.column(id).type);
  }
  std::vector<uint8_t> distributions(sample->rows());
  ComputeDistributions(types, columns, distributions);
  std::array<size_t, kDistributions> rows{};
  for (const uint8_t distribution : distributions) ++rows[distribution];
  return static_cast<double>(std::ranges::max(rows)) / static_cast<double>(sample->rows());
}

std::optional<Batch> Estimator::SampleOf(const ColumnSet& columns) {
  if (columns.empty()) return std::nullopt;
  const ColumnEstimate& first = column(*columns.begin());
  std::vector<size_t> fields;
  for (const ColumnId id : columns) {
    if (column(id).table == nullptr || column(id).origin != first.origin) return std::nullopt;
    fields.push_back(column(id).field);
  }
  if (first.table->sample.rows() == 0) return std::nullopt;
  return first.table->sample.Project(fields);
}

double Estimator::SampleSelectivity(const Exprs& terms, std::vector<double>& each) {
  double unsampled = 1, independent = 1;
  std::vector<uint32_t> passed;  // For each row of the sample, how many terms.
  uint32_t tried = 0;
  bool whole_table = false;
  for (size_t i = 0; i < terms.size(); ++i) {
    draft_.context.cancellation.Check();
    const ColumnSet columns(*terms[i]);
    const std::optional<Batch> sample =
        MayRunOnSample(*terms[i], draft_) ? SampleOf(columns) : std::nullopt;
    std::optional<Selection> matches;
    try {
      if (sample) {
        matches = RowFilter(terms[i], columns.ids(), draft_.context.environment).Matches(*sample);
      }
    } catch (const SqlError&) {
      matches.reset();  // The term that guards it may keep the query from failing.
    }
    if (!matches) {
      unsampled *= each[i];
      continue;
    }
    ++tried;
    passed.resize(sample->rows());
    whole_table = sample->rows() >= column(*columns.begin()).origin_rows;
    for (const uint32_t row : std::span(matches->rows(), matches->size())) ++passed[row];
    const double rows = sample->rows();
    each[i] = matches->size() >= kTrustedMatches || whole_table
                  ? matches->size() / rows
                  : std::min(each[i], (matches->size() + 1) / rows);
    independent *= each[i];
  }
  if (tried == 0) return unsampled;
  const size_t matches = std::ranges::count(passed, tried);
  const double rows = passed.size();
  if (matches >= kTrustedMatches || whole_table) return unsampled * matches / rows;
  return unsampled * std::min(independent, (matches + 1) / rows);
}

std::optional<double> Estimator::SampleDistinct(const ExprPtr& expr) {
  const ColumnSet columns(*expr);
  const std::optional<Batch> sample =
      MayRunOnSample(*expr, draft_) ? SampleOf(columns) : std::nullopt;
  if (!sample || sample->rows() < 2 * kDistinctSampleRows) return std::nullopt;
  try {
    Evaluator evaluator({&expr, 1}, columns.ids(), draft_.context.environment);
    // Most expressions have so few values that a part of the sample shows them.
    for (const size_t rows : {kDistinctSampleRows, sample->rows()}) {
      const Vector values = evaluator.Evaluate(SpreadRows(*sample, rows))[0];
      const auto seen = static_cast<double>(CountDistinct(expr->type, values));
      // The fewer repeats there are, the more values were missed.
      const double repeated = 1 - seen / static_cast<double>(rows);
      if (repeated > (rows < sample->rows() ? 0.1 : 0.01)) return seen / repeated;
    }
  } catch (const SqlError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace threescore::planner
