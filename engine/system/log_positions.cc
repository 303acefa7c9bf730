// The operators of pg_lsn. No function gives such a position, but monitoring queries subtract them.
#include "engine/system/definition.h"
#include "engine/types/catalog_types.h"

namespace threescore {
namespace {

Numeric BytesAt(int64_t position) { return {static_cast<uint64_t>(FlipSign(position)), 0}; }

Numeric Distance(int64_t to, int64_t from) { return BytesAt(to) - BytesAt(from); }

int64_t Advance(int64_t position, const Numeric& bytes) {
  const std::optional<Int128> sum = (BytesAt(position) + bytes).Round(0).Unscaled(0);
  if (sum && *sum >= 0 && *sum <= UINT64_MAX) return FlipSign(static_cast<uint64_t>(*sum));
  throw SqlError(SqlState::kInvalidParameterValue, "pg_lsn out of range");
}

int64_t GoBack(int64_t position, const Numeric& bytes) { return Advance(position, -bytes); }

}  // namespace

void RegisterLogPositions(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(registry, {{"-", {kPgLsn, kPgLsn}, kNumeric, Rowwise<Distance>},
                        {"pg_wal_lsn_diff", {kPgLsn, kPgLsn}, kNumeric, Rowwise<Distance>},
                        {"+", {kPgLsn, kNumeric}, kPgLsn, Rowwise<Advance>},
                        {"-", {kPgLsn, kNumeric}, kPgLsn, Rowwise<GoBack>}});
}

}  // namespace threescore
