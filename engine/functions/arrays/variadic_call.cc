// f(a, VARIADIC array): calls a variadic function with an array's elements as its last arguments.
#include <algorithm>
#include <map>

#include "engine/functions/rowwise.h"
#include "engine/vector/arrays.h"
#include "engine/vector/booleans.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

// For rows whose arrays all have that length.
Vector CallWithElements(const Call& call, const ScalarFunction& function, const Selection& rows,
                        size_t length) {
  constexpr size_t kMaxArguments = size_t{1} << 20;
  if (length > kMaxArguments) {
    throw SqlError(SqlState::kProgramLimitExceeded, "a VARIADIC array has at most {} elements",
                   kMaxArguments);
  }
  const Vector arrays = Take(call.arguments.back(), rows);
  std::vector<Vector> arguments;
  std::vector<Type> types(call.argument_types.begin() + 1, call.argument_types.end() - 1);
  for (size_t i = 1; i <= types.size(); ++i) arguments.push_back(Take(call.arguments[i], rows));
  types.insert(types.end(), length, call.argument_types.back().element());
  for (size_t i = 0; i < length; ++i) {
    auto positions = AllocateArray<uint32_t>(rows.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      positions.get()[row] = EntryAt(arrays, row).offset + i;
    }
    arguments.push_back(Flatten(Take(FlatElements(arrays), {std::move(positions), rows.size()})));
  }
  Mask nulls;
  for (const Vector& argument : arguments) {
    if (function.strict) nulls = OrMasks(nulls, NullRows(argument), rows.size());
  }
  std::shared_ptr<void> cache;
  return WithNulls(function.run({arguments, types, call.result_type, rows.size(), nulls.get(),
                                 call.environment, cache}),
                   nulls);
}

// Takes the function's id, its other arguments, and the array. The function runs once for each
// length of array. A NULL array gives NULL, but to format() it is an empty one.
Vector CallVariadic(const Call& call) {
  constexpr int64_t kNullArray = -1;
  const auto& function = FunctionRegistry::Get().ScalarById(IntegerAt(call.arguments[0], 0));
  const Vector& arrays = call.arguments.back();
  std::map<int64_t, std::vector<uint32_t>> rows_by_length;
  for (size_t row = 0; row < call.rows; ++row) {
    rows_by_length[arrays.IsNull(row) && function.name != "format" ? kNullArray
                                                                   : EntryAt(arrays, row).length]
        .push_back(row);
  }
  std::vector<Vector> results;
  auto places = AllocateArray<uint32_t>(call.rows);
  uint32_t next = 0;
  for (const auto& [length, rows] : rows_by_length) {
    call.environment.CheckCancelled();
    auto picked = AllocateArray<uint32_t>(rows.size());
    std::ranges::copy(rows, picked.get());
    for (const uint32_t row : rows) places.get()[row] = next++;
    results.push_back(length == kNullArray
                          ? Vector::Constant(call.result_type, {}, rows.size())
                          : CallWithElements(call, function, {picked, rows.size()}, length));
  }
  return Take(Concatenate(call.result_type, results), {std::move(places), call.rows});
}

}  // namespace

void RegisterVariadicCall(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(registry, {{"call_variadic",
                         {kInt8, kAny},
                         kAny,
                         CallVariadic,
                         kVariadic | kSeesNulls | kStable | kInternal}});
}

}  // namespace threescore
