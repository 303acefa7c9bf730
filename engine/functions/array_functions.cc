// Functions of arrays, which have one dimension and start at 1.
#include <algorithm>
#include <utility>

#include "engine/functions/row_generators.h"
#include "engine/functions/rowwise.h"

namespace threescore {
namespace {

Vector MakeArray(const Call& call) {
  std::vector<Value> arrays;
  for (size_t row = 0; row < call.rows; ++row) {
    std::vector<Value> items;
    for (const Vector& argument : call.arguments) {
      items.push_back(argument.ValueAt(call.result_type.element(), row));
    }
    arrays.emplace_back(std::move(items));
  }
  return Vector::FromValues(call.result_type, arrays);
}

Value Subscript(const Call& call, ArrayEntry array, int64_t position) {
  if (position < 1 || position > array.length) return {};
  return call.arguments[0].children->front().ValueAt(call.result_type, array.offset + position - 1);
}

int64_t Cardinality(ArrayEntry array) { return array.length; }

// An empty array has no dimension.
std::optional<int64_t> UpperBound(ArrayEntry array, int64_t dimension) {
  return dimension == 1 && array.length > 0 ? std::optional<int64_t>(array.length) : std::nullopt;
}

std::optional<int64_t> LowerBound(ArrayEntry array, int64_t dimension) {
  return UpperBound(array, dimension) ? std::optional<int64_t>(1) : std::nullopt;
}

// NULL elements are left out, unless there is a text for them.
std::optional<std::string> JoinWithNulls(const Call& call, const Value& array,
                                         const Value& separator, const Value& null_text) {
  if (array.is_null() || separator.is_null()) return std::nullopt;
  std::string text;
  bool first = true;
  for (const Value& item : array.items()) {
    if (item.is_null() && null_text.is_null()) continue;
    if (!std::exchange(first, false)) text += separator.string();
    if (item.is_null()) {
      text += null_text.string();
    } else {
      AppendText(call.argument_types[0].element(), item, call.environment.format, text);
    }
  }
  return text;
}

std::optional<std::string> Join(const Call& call, const Value& array, const Value& separator) {
  return JoinWithNulls(call, array, separator, {});
}

// A NULL array counts as empty, beside another.
Value Concatenated(const Value& a, const Value& b) {
  if (a.is_null() || b.is_null()) return a.is_null() ? b : a;
  std::vector<Value> items = a.items();
  items.insert(items.end(), b.items().begin(), b.items().end());
  return Value(std::move(items));
}

Value Appended(const Value& array, const Value& item) {
  return Concatenated(array, Value(std::vector<Value>(1, item)));
}

Value Prepended(const Value& item, const Value& array) {
  return Concatenated(Value(std::vector<Value>(1, item)), array);
}

std::unique_ptr<RowGenerator> Unnest(const Call& call) { return ElementsOf(call.arguments[0]); }

double CountElements(std::span<const Value> arguments) {
  return arguments[0].is_null() ? 0 : static_cast<double>(arguments[0].items().size());
}

}  // namespace

void RegisterArrayFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  constexpr int kBuilds = kSeesNulls | kNeverFails;
  AddScalars(
      registry,
      {
          {"array", {kAnyElement}, kArray, MakeArray, kBuilds | kVariadic | kInternal},
          {"subscript", {kArray, kInt4}, kAnyElement, Rowwise<Subscript>, kNeverFails | kInternal},
          {"cardinality", {kArray}, kInt4, Rowwise<Cardinality>, kNeverFails},
          {"array_length", {kArray, kInt4}, kInt4, Rowwise<UpperBound>, kNeverFails},
          {"array_upper", {kArray, kInt4}, kInt4, Rowwise<UpperBound>, kNeverFails},
          {"array_lower", {kArray, kInt4}, kInt4, Rowwise<LowerBound>, kNeverFails},
          {"array_to_string", {kArray, kText}, kText, Rowwise<Join>, kStable},
          {"array_to_string",
           {kArray, kText, kText},
           kText,
           Rowwise<JoinWithNulls>,
           kStable | kSeesNulls},
          {"array_cat", {kArray, kArray}, kArray, Rowwise<Concatenated>, kBuilds},
          {"array_append", {kArray, kAnyElement}, kArray, Rowwise<Appended>, kBuilds},
          {"array_prepend", {kAnyElement, kArray}, kArray, Rowwise<Prepended>, kBuilds},
          {"||", {kArray, kArray}, kArray, Rowwise<Concatenated>, kBuilds},
          {"||", {kArray, kAnyElement}, kArray, Rowwise<Appended>, kBuilds},
          {"||", {kAnyElement, kArray}, kArray, Rowwise<Prepended>, kBuilds},
      });
  registry.Add(TableFunction{{"unnest", {kArray}, kAnyElement}, Unnest, CountElements}).can_fail =
      false;
}

}  // namespace threescore
