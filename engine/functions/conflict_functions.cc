// What INSERT ... ON CONFLICT DO NOTHING needs to keep the first of the rows that share a key.
#include <atomic>
#include <numeric>
#include <unordered_set>

#include "engine/functions/rowwise.h"
#include "engine/vector/access.h"

namespace threescore {
namespace {

// Rises with each row that this process passes through it.
Vector ArrivalNumber(const Call& call) {
  static std::atomic<int64_t> next = 0;
  Vector numbers = Vector::Allocate(Layout::kInt64, call.rows);
  int64_t* out = numbers.mutable_values<int64_t>();
  std::iota(out, out + call.rows, next.fetch_add(static_cast<int64_t>(call.rows)));
  return numbers;
}

// Takes, for each of several keys, its number of parts, whether the row has it, and the parts. True
// for a row none of whose keys an earlier such row had. All rows must come on one thread, from a
// sort, whose charge for them also bounds what is kept here.
Vector ClaimKeys(const Call& call) {
  using Claimed = std::unordered_set<std::string>;
  if (call.cache == nullptr) call.cache = std::make_shared<Claimed>();
  auto& claimed = *static_cast<Claimed*>(call.cache.get());
  Vector fits = Vector::Allocate(Layout::kInt8, call.rows);
  fits.bounds = {0, 1};
  std::vector<std::string> keys;
  for (size_t row = 0; row < call.rows; ++row) {
    keys.clear();
    for (size_t first = 0, end = 0; first < call.arguments.size(); first = end) {
      end = first + 2 + IntegerAt(call.arguments[first], row);
      if (IntegerAt(call.arguments[first + 1], row) == 0) continue;
      std::string& key = keys.emplace_back(fmt::format("{}:", first));
      for (size_t part = first + 2; part < end; ++part) {
        const Type& type = call.argument_types[part];
        AppendSortKey(type, call.arguments[part].ValueAt(type, row), key);
      }
    }
    const bool are_free =
        std::ranges::none_of(keys, [&](const std::string& key) { return claimed.contains(key); });
    if (are_free) claimed.insert(keys.begin(), keys.end());
    fits.mutable_values<int8_t>()[row] = are_free;
  }
  return fits;
}

}  // namespace

void RegisterConflictFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  constexpr int kFlags = kInternal | kVolatile | kSeesNulls;
  AddScalars(registry,
             {{"arrival_number", {}, kInt8, ArrivalNumber, kFlags | kNeverFails},
              {"claim_keys", {kInt8, kAny}, kBool, ClaimKeys, kFlags | kVariadic | kNeedsSession}});
}

}  // namespace threescore
