// The functions behind TABLESAMPLE and ROWS FROM.
#include <bit>
#include <cmath>

#include "engine/functions/row_generators.h"
#include "engine/functions/rowwise.h"
#include "engine/vector/booleans.h"
#include "engine/vector/masks.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// Keeps the runs of rows whose hash is below a threshold.
struct Sampler {
  Sampler(const Call& call, size_t row)
      : shift(std::countr_zero(static_cast<uint64_t>(IntegerAt(call.arguments[1], row)))) {
    const Value percent = call.arguments[2].ValueAt(TypeId::kFloat4, row);
    const Value repeatable = call.arguments[3].ValueAt(TypeId::kFloat8, row);
    if (percent.is_null()) {
      throw SqlError(SqlState::kInvalidTablesampleArgument, "TABLESAMPLE parameter cannot be null");
    }
    if (repeatable.is_null()) {
      throw SqlError(SqlState::kInvalidTablesampleRepeat,
                     "TABLESAMPLE REPEATABLE parameter cannot be null");
    }
    if (std::isnan(percent.real()) || percent.real() < 0 || percent.real() > 100) {
      throw SqlError(SqlState::kInvalidTablesampleArgument,
                     "sample percentage must be between 0 and 100");
    }
    threshold = static_cast<uint64_t>(std::ldexp(percent.real() / 100, 32));
    seed = Mix(std::bit_cast<uint64_t>(repeatable.real() + 0.0));
  }

  static uint64_t Mix(uint64_t word) {
    constexpr uint64_t kOdd = 0xd6e8feb86659fd93;
    word = (word ^ word >> 32 ^ kOdd) * kOdd;
    return (word ^ word >> 32) * kOdd;
  }
  bool Keeps(int64_t row_id) const { return Mix(seed + (row_id >> shift)) >> 32 < threshold; }

  int shift;
  uint64_t threshold = 0, seed = 0;
};

// Takes a row's id, the rows in a run (a power of two), the percentage and the seed.
Vector InSample(const Call& call) {
  const Vector ids = Expand(rowwise::Widen(call.arguments[0]));
  const Mask kept = AllocateArray<uint8_t>(call.rows);
  if (call.arguments[2].constant && call.arguments[3].constant) {
    ForEachRow(call.rows, [sampler = Sampler(call, 0), in = ids.values<int64_t>(),
                           out = kept.get()](size_t i) { out[i] = sampler.Keeps(in[i]); });
  } else {
    for (size_t row = 0; row < call.rows; ++row) {
      kept.get()[row] = Sampler(call, row).Keeps(ids.values<int64_t>()[row]) ? 1 : 0;
    }
  }
  return BoolsFromMask(kept, call.rows);
}

std::unique_ptr<RowGenerator> OneRow(const Call& call) {
  return GenerateAll(std::vector<uint32_t>(call.rows, 1), Expand(call.arguments[0]));
}

}  // namespace

void RegisterFromFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(
      registry,
      {{"in_sample", {kInt8, kInt8, kFloat4, kFloat8}, kBool, InSample, kSeesNulls | kInternal}});
  TableFunction& one_row =
      registry.Add(TableFunction{{"one_row", {kAnyElement}, kAnyElement}, OneRow});
  one_row.internal = true;
  one_row.strict = one_row.can_fail = false;
}

}  // namespace threescore
