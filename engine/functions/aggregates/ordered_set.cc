// percentile_cont, percentile_disc and mode. They get one group's rows after another's, sorted.
#include <cmath>

#include "engine/functions/aggregates/accumulators.h"
#include "engine/functions/datetime.h"
#include "engine/functions/windows/frame_aggregates.h"
#include "engine/functions/windows/window_rows.h"
#include "engine/vector/access.h"
#include "engine/vector/selection.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

// The values of all groups that are not NULL, side by side.
struct SortedGroups {
  Type type;
  Vector values;
  std::vector<RowSpan> spans;
  std::vector<Value> direct;  // Each group's direct argument, if there is one.
};

class OrderedSet final : public Accumulator {
 public:
  using Compute = Vector (*)(const SortedGroups&);

  OrderedSet(std::span<const Type> types, Compute compute)
      : types_(types.begin(), types.end()), compute_(compute) {}

  void Update(std::span<const Vector> arguments, const Groups& groups) override {
    Resize(groups.count());
    Vector values = Expand(arguments.back());
    const uint32_t* ids = groups.ids();
    for (size_t row = 0; row < groups.rows(); ++row) {
      RowSpan& span = spans_[ids[row]];
      if (row == 0 || ids[row] != ids[row - 1]) {
        if (span.size() == 0) span.begin = span.end = rows_;
        if (arguments.size() > 1) direct_[ids[row]] = arguments[0].ValueAt(types_[0], row);
      }
      if (!values.IsNull(row)) span.end = ++rows_;
    }
    if (const Mask nulls = std::exchange(values.nulls, nullptr)) {
      values = Take(values, Selection::FromMask(NotMask(nulls.get(), values.size), values.size));
    }
    bytes_ += values.MemoryBytes();
    if (values.size > 0) parts_.push_back(std::move(values));
  }

  Vector Finish(size_t group_count) override {
    Resize(group_count);
    // TakeOrNull needs a row to read.
    if (parts_.empty()) parts_.push_back(Vector::Constant(types_.back(), Value(), 1));
    rows_ = bytes_ = 0;
    return compute_({types_.back(), Concatenate(types_.back(), std::exchange(parts_, {})),
                     std::exchange(spans_, {}), std::exchange(direct_, {})});
  }

  size_t MemoryBytes() const override { return bytes_ + CapacityBytes(spans_, direct_); }

 private:
  void Resize(size_t groups) {
    spans_.resize(groups);
    direct_.resize(types_.size() > 1 ? groups : 0);
  }

  std::vector<Type> types_;
  Compute compute_;
  std::vector<Vector> parts_;
  std::vector<RowSpan> spans_;
  std::vector<Value> direct_;
  uint32_t rows_ = 0;
  size_t bytes_ = 0;
};

double CheckedFraction(const Value& fraction) {
  const double real = fraction.real();
  if (real >= 0 && real <= 1) return real;
  throw SqlError(SqlState::kNumericValueOutOfRange, "percentile value {} is not between 0 and 1",
                 std::isnan(real) ? "NaN" : fmt::format("{:g}", real));
}

Value Discrete(const SortedGroups& groups, RowSpan span, double fraction) {
  const auto place = static_cast<uint32_t>(std::max(1.0, std::ceil(fraction * span.size())));
  return groups.values.ValueAt(groups.type, span.begin + place - 1);
}

Value Continuous(const SortedGroups& groups, RowSpan span, double fraction) {
  const double place = fraction * (span.size() - 1), share = place - std::floor(place);
  const size_t row = span.begin + static_cast<size_t>(place);
  if (share == 0) return groups.values.ValueAt(groups.type, row);
  if (groups.type.id == TypeId::kInterval) {
    const Interval* around = groups.values.values<Interval>() + row;
    return Value(
        AddIntervals(MultiplyInterval(SubtractIntervals(around[1], around[0]), share), around[0]));
  }
  const double* around = groups.values.values<double>() + row;
  return Value(around[0] + share * (around[1] - around[0]));
}

template <auto Pick>
Vector Percentile(const SortedGroups& groups) {
  std::vector<Value> results(groups.spans.size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (groups.direct[i].is_null()) continue;
    const double fraction = CheckedFraction(groups.direct[i]);
    if (groups.spans[i].size() > 0) results[i] = Pick(groups, groups.spans[i], fraction);
  }
  return Vector::FromValues(groups.type, results);
}

template <auto Pick>
Vector Percentiles(const SortedGroups& groups) {
  std::vector<Value> results(groups.spans.size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (groups.direct[i].is_null() || groups.spans[i].size() == 0) continue;
    std::vector<Value> items = groups.direct[i].items();
    for (Value& item : items) {
      if (!item.is_null()) item = Pick(groups, groups.spans[i], CheckedFraction(item));
    }
    results[i] = Value(std::move(items));
  }
  return Vector::FromValues(Type::ArrayOf(groups.type), results);
}

// The first of the longest runs of equal values.
Vector Mode(const SortedGroups& groups) {
  const Vector& values = groups.values;
  const bool as_held = EqualsAsHeld(groups.type) && groups.type.id != TypeId::kBpchar;
  const bool strings = groups.type.representation() == Representation::kString;
  const auto same = [&](uint32_t a, uint32_t b) {
    if (as_held && strings) return StringAt(values, a) == StringAt(values, b);
    if (as_held && HasBounds(values)) return IntegerAt(values, a) == IntegerAt(values, b);
    return CompareValues(groups.type, values.ValueAt(groups.type, a),
                         values.ValueAt(groups.type, b)) == 0;
  };
  std::vector<uint32_t> rows;
  for (const RowSpan span : groups.spans) {
    RowSpan longest{kNoRow, kNoRow};
    for (RowSpan run{span.begin, span.begin}; run.end < span.end; run.begin = run.end) {
      for (++run.end; run.end < span.end && same(run.begin, run.end);) ++run.end;
      if (run.size() > longest.size()) longest = run;
    }
    rows.push_back(longest.begin);
  }
  return TakeOrNull(values, rows);
}

template <OrderedSet::Compute kCompute>
void Add(FunctionRegistry& registry, Signature signature) {
  const auto make = [](std::span<const Type> types) -> AccumulatorPtr {
    return std::make_unique<OrderedSet>(types, kCompute);
  };
  registry.Add(AggregateFunction{std::move(signature), make}).kind =
      AggregateFunction::Kind::kOrderedSet;
}

}  // namespace

void RegisterOrderedSetAggregates(FunctionRegistry& registry) {
  using enum TypeId;
  const Type fractions = Type::ArrayOf(kFloat8);
  for (const TypeId type : {kFloat8, kInterval}) {
    Add<Percentile<Continuous>>(registry, {"percentile_cont", {kFloat8, type}, type});
    Add<Percentiles<Continuous>>(registry,
                                 {"percentile_cont", {fractions, type}, Type::ArrayOf(type)});
  }
  Add<Percentile<Discrete>>(registry, {"percentile_disc", {kFloat8, kAnyElement}, kAnyElement});
  Add<Percentiles<Discrete>>(registry, {"percentile_disc", {fractions, kAnyElement}, kArray});
  Add<Mode>(registry, {"mode", {kAnyElement}, kAnyElement});
}

}  // namespace threescore
