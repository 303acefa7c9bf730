#include "engine/functions/tabulate.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/vector/selection.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// A larger table would not stay in the cache.
constexpr Int128 kMaxEntries = 1 << 17;
constexpr size_t kRestBatches = 7;

struct TabulatedResults {
  std::vector<Value> constants;  // The other arguments.
  RangeTable table;
};

Int128 Entries(IntRange range) { return Int128{range.max} - range.min + 1; }

// Starts afresh if a constant has changed. Null if another argument is not constant.
TabulatedResults* TableFor(const Call& call, size_t argument) {
  std::vector<Value> constants;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    if (call.arguments[i].constant != (i != argument)) return nullptr;
    if (i == argument) continue;
    if (call.arguments[i].IsNull(0)) return nullptr;
    constants.push_back(call.arguments[i].ValueAt(call.argument_types[i], 0));
  }
  const auto* kept = static_cast<const TabulatedResults*>(call.cache.get());
  if (kept == nullptr || !std::ranges::equal(kept->constants, constants, &Value::IdenticalTo)) {
    call.cache =
        std::make_shared<TabulatedResults>(TabulatedResults{.constants = std::move(constants)});
  }
  return static_cast<TabulatedResults*>(call.cache.get());
}

Vector AllWithin(IntRange range, uint8_t scale) {
  Vector all = Vector::Allocate(Layout::kInt64, static_cast<size_t>(Entries(range)));
  std::iota(all.mutable_values<int64_t>(), all.mutable_values<int64_t>() + all.size, range.min);
  all.bounds = range;
  all.scale = scale;
  return all;
}

Selection PlacesFrom(int64_t least, const Vector& keys) {
  auto places = AllocateArray<uint32_t>(keys.size);
  VisitInteger(keys.layout, [&]<typename T>(T) {
    ForEachRow(keys.size,
               [in = keys.values<T>(), out = places.get(), first = static_cast<uint32_t>(least)](
                   size_t i) { out[i] = static_cast<uint32_t>(in[i]) - first; });
  });
  return {std::move(places), keys.size};
}

}  // namespace

std::optional<Vector> RangeTable::Map(const Vector& keys, const Compute& compute) {
  if (failed_) return std::nullopt;
  if (std::exchange(scale_, keys.scale) != keys.scale) range_ = {INT64_MAX, INT64_MIN};
  const bool covers = keys.bounds.min >= range_.min && keys.bounds.max <= range_.max;
  if (!covers && !Extend(keys, compute)) return std::nullopt;
  return Take(results_, PlacesFrom(range_.min, keys));
}

bool RangeTable::Extend(const Vector& keys, const Compute& compute) {
  if (rest_batches_ > 0) {
    --rest_batches_;
    return false;
  }
  const IntRange bounds = Entries(keys.bounds) > kMaxEntries ? ExactBounds(keys) : keys.bounds;
  const IntRange range{std::min(bounds.min, range_.min), std::max(bounds.max, range_.max)};
  if (Entries(range) == Entries(range_)) return true;
  // Counting up to the largest integer would overflow.
  if (Entries(range) > kMaxEntries || range.max == INT64_MAX) {
    rest_batches_ = kRestBatches;
    return false;
  }
  rows_computed_ += keys.size;
  if (Entries(range) > rows_computed_) return false;
  try {
    results_ = compute(AllWithin(range, scale_));
  } catch (const SqlError&) {
    failed_ = true;
    return false;
  }
  range_ = range;
  rows_computed_ = 0;
  return true;
}

Vector Tabulate(const Call& call, size_t argument, Vector (*run)(const Call&)) {
  TabulatedResults* const kept = call.rows > 1 ? TableFor(call, argument) : nullptr;
  if (kept == nullptr) return run(call);
  std::optional<Vector> results = kept->table.Map(call.arguments[argument], [&](const Vector& all) {
    std::vector<Vector> arguments(call.arguments.begin(), call.arguments.end());
    for (Vector& constant : arguments) constant.size = all.size;
    arguments[argument] = all;
    std::shared_ptr<void> cache;
    return run({arguments, call.argument_types, call.result_type, all.size, nullptr,
                call.environment, cache});
  });
  return results ? *std::move(results) : run(call);
}

}  // namespace threescore
