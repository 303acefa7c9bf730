// percentile_cont, percentile_disc and mode. They get one group's rows after another's, sorted.
// For values of up to 64 bits in ascending order, each percentile has an internal twin that takes
// the rows as they come, and selects among each group's bare values.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "engine/functions/aggregates/accumulators.h"
#include "engine/functions/aggregates/lazily_sorted.h"
#include "engine/functions/aggregates/ranked_accumulator.h"
#include "engine/functions/datetime.h"
#include "engine/functions/windows/frame_aggregates.h"
#include "engine/functions/windows/window_rows.h"
#include "engine/vector/access.h"
#include "engine/vector/numerics.h"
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

template <typename Function>
class OrderedSet final : public RankedAccumulator {
 public:
  explicit OrderedSet(std::span<const Type> types) : types_(types.begin(), types.end()) {}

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
    return Function::OfSorted({types_.back(), Concatenate(types_.back(), std::exchange(parts_, {})),
                               std::exchange(spans_, {}), std::exchange(direct_, {})});
  }

  Vector OfRanked(const Value& direct, const RankedValues& values) const override {
    return Function::OfRanked(types_.back(), direct, values);
  }

  size_t MemoryBytes() const override { return bytes_ + CapacityBytes(spans_, direct_); }

 private:
  void Resize(size_t groups) {
    spans_.resize(groups);
    direct_.resize(types_.size() > 1 ? groups : 0);
  }

  std::vector<Type> types_;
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

Value Discrete(const Type& /*type*/, const RankedValues& values, double fraction) {
  return values.at(static_cast<size_t>(std::max(1.0, std::ceil(fraction * values.size))) - 1);
}

Value Continuous(const Type& type, const RankedValues& values, double fraction) {
  const double place = fraction * (values.size - 1), share = place - std::floor(place);
  Value low = values.at(static_cast<size_t>(place));
  if (share == 0) return low;
  const Value high = values.at(static_cast<size_t>(place) + 1);
  if (type.id != TypeId::kInterval) return Value(low.real() + share * (high.real() - low.real()));
  return Value(AddIntervals(
      MultiplyInterval(SubtractIntervals(high.interval(), low.interval()), share), low.interval()));
}

// `Pick` for a fraction, or for each of an array of them.
template <auto Pick, bool kMany>
struct Percentile {
  static Value Of(const Type& type, const Value& direct, const RankedValues& values) {
    if (direct.is_null()) return {};
    if (!kMany) {
      const double fraction = CheckedFraction(direct);
      return values.size > 0 ? Pick(type, values, fraction) : Value();
    }
    if (values.size == 0) return {};
    std::vector<Value> items = direct.items();
    for (Value& item : items) item = Percentile<Pick, false>::Of(type, item, values);
    return Value(std::move(items), std::string(direct.shape()));
  }

  static Vector Finish(const Type& type, std::span<const Value> results) {
    return Vector::FromValues(kMany ? Type::ArrayOf(type) : type, results);
  }

  static Vector OfRanked(const Type& type, const Value& direct, const RankedValues& values) {
    return Finish(type, std::array{Of(type, direct, values)});
  }

  static Vector OfSorted(const SortedGroups& groups) {
    std::vector<Value> results(groups.spans.size());
    for (size_t i = 0; i < results.size(); ++i) {
      const auto at = [&](size_t place) {
        return groups.values.ValueAt(groups.type, groups.spans[i].begin + place);
      };
      results[i] = Of(groups.type, groups.direct[i], {groups.spans[i].size(), at});
    }
    return Finish(groups.type, results);
  }
};

template <typename Function>
class UnsortedPercentile final : public RankedAccumulator {
 public:
  explicit UnsortedPercentile(std::span<const Type> types)
      : direct_type_(types[0]), type_(types[1]) {}

  void Update(std::span<const Vector> arguments, const Groups& groups) override {
    groups_.resize(groups.count());
    const Vector values = Expand(arguments[1]);
    const auto add = [&, ids = groups.ids(), nulls = values.nulls.get()](const auto& key_of) {
      for (size_t row = 0; row < values.size; ++row) {
        Group& group = groups_[ids[row]];
        if (group.keys.empty()) group.direct = arguments[0].ValueAt(direct_type_, row);
        if (nulls == nullptr || nulls[row] == 0) group.keys.push_back(key_of(row));
      }
    };
    if (type_.id == TypeId::kNumeric && (!HasBounds(values) || values.scale != type_.scale())) {
      add([&](size_t row) {
        const Numeric numeric = NumericAt(values, row);
        return static_cast<int64_t>(numeric.Unscaled(type_.scale()).value_or(kNanKey));
      });
    } else if (HasBounds(values)) {
      VisitInteger(values.layout, [&]<typename T>(T) {
        add([in = values.values<T>()](size_t row) { return in[row]; });
      });
    } else {
      add([in = values.values<double>()](size_t row) { return ReversibleFloatKey(in[row]); });
    }
    rows_ += values.size;
  }

  Vector Finish(size_t group_count) override {
    groups_.resize(group_count);
    std::vector<Value> results;
    results.reserve(group_count);
    for (Group& group : std::exchange(groups_, {})) {
      environment->CheckCancelled();
      LazilySorted keys(group.keys);
      const auto at = [&](size_t place) { return ValueOfKey(keys.At(place)); };
      results.push_back(Function::Of(type_, group.direct, {group.keys.size(), at}));
    }
    rows_ = 0;
    return Function::Finish(type_, results);
  }

  Vector OfRanked(const Value& direct, const RankedValues& values) const override {
    return Function::OfRanked(type_, direct, values);
  }

  // A list of keys may have twice the room that it uses.
  size_t MemoryBytes() const override {
    return CapacityBytes(groups_) + 2 * rows_ * sizeof(int64_t);
  }

 private:
  struct Group {
    std::vector<int64_t> keys;
    Value direct;
  };

  static constexpr int64_t kNanKey = INT64_MAX;

  Value ValueOfKey(int64_t key) const {
    if (type_.id != TypeId::kNumeric)
      return IsFloat(type_.id) ? Value(FloatOfKey(key)) : Value(key);
    return Value(key == kNanKey ? Numeric::NaN() : Numeric(key, type_.scale()));
  }

  Type direct_type_, type_;
  std::vector<Group> groups_;
  size_t rows_ = 0;
};

// The first of the longest runs of equal values.
struct Mode {
  static Vector OfSorted(const SortedGroups& groups);
  static Vector OfRanked(const Type& type, const Value& direct, const RankedValues& values);
};

Vector Mode::OfRanked(const Type& type, const Value& /*direct*/, const RankedValues& values) {
  Value best, first_of_run;
  for (size_t place = 0, run = 0, longest = 0; place < values.size; ++place) {
    Value value = values.at(place);
    if (place == 0 || CompareValues(type, first_of_run, value) != 0) {
      first_of_run = std::move(value);
      run = 0;
    }
    if (++run <= longest) continue;
    longest = run;
    best = first_of_run;
  }
  return Vector::FromValues(type, {&best, 1});
}

Vector Mode::OfSorted(const SortedGroups& groups) {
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

template <typename Function>
void Add(FunctionRegistry& registry, Signature signature) {
  const auto make = [](std::span<const Type> types) -> AccumulatorPtr {
    return std::make_unique<OrderedSet<Function>>(types);
  };
  registry.Add(AggregateFunction{std::move(signature), make}).kind =
      AggregateFunction::Kind::kOrderedSet;
}

template <typename Function>
void AddPercentile(FunctionRegistry& registry, Signature signature) {
  Add<Function>(registry, signature);
  signature.name = "unsorted_" + signature.name;
  signature.internal = true;
  registry.Add(
      AggregateFunction{std::move(signature), [](std::span<const Type> types) -> AccumulatorPtr {
                          return std::make_unique<UnsortedPercentile<Function>>(types);
                        }});
}

}  // namespace

void RegisterOrderedSetAggregates(FunctionRegistry& registry) {
  using enum TypeId;
  const Type fractions = Type::ArrayOf(kFloat8);
  for (const TypeId type : {kFloat8, kInterval}) {
    AddPercentile<Percentile<Continuous, false>>(registry,
                                                 {"percentile_cont", {kFloat8, type}, type});
    AddPercentile<Percentile<Continuous, true>>(
        registry, {"percentile_cont", {fractions, type}, Type::ArrayOf(type)});
  }
  AddPercentile<Percentile<Discrete, false>>(
      registry, {"percentile_disc", {kFloat8, kAnyElement}, kAnyElement});
  AddPercentile<Percentile<Discrete, true>>(registry,
                                            {"percentile_disc", {fractions, kAnyElement}, kArray});
  Add<Mode>(registry, {"mode", {kAnyElement}, kAnyElement});
}

}  // namespace threescore
