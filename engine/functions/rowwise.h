// Makes a scalar function of the logic for one row:
//
//   std::string_view Left(std::string_view text, int64_t count) { ... }
//   AddScalars(registry, {{"left", {kText, kInt4}, kText, Rowwise<Left>, kNeverFails}});
//
// Parameters take the SQL arguments in order, by representation: int64_t, bool, double, Numeric,
// std::string_view, Interval, or Value for any type. A strict function is not called for a row with
// a NULL; another sees NULL as a null Value. Two more kinds of parameter may stand anywhere:
// `const Call&`, and `StringBuilder&`, to which a function that returns void appends its result.
//
// The result is one of the same types, std::string, or a std::optional of one for NULL. A
// std::string_view must point into an argument. An integer is checked against the range of smallint
// or integer, if that is the result type.
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "engine/functions/registry.h"
#include "engine/vector/access.h"
#include "engine/vector/numerics.h"
#include "engine/vector/string_builder.h"

namespace threescore {

// How a function differs from one that is immutable, strict and may fail.
enum FunctionTraits : uint8_t {
  kNeverFails = 1,
  kStable = 2,
  kVolatile = 4,
  kSeesNulls = 8,
  kVariadic = 16,
  kInternal = 32,
  kNeedsSession = 64,
};

struct ScalarDefinition {
  std::string_view name;
  std::initializer_list<TypeId> arguments;
  TypeId result;
  Vector (*run)(const Call& call);
  int traits = 0;
};
void AddScalars(FunctionRegistry& registry, std::initializer_list<ScalarDefinition> definitions);
// For a signature that TypeIds cannot spell, such as one with text[].
ScalarFunction& AddScalar(FunctionRegistry& registry, std::string_view name,
                          std::vector<Type> arguments, Type result, Vector (*run)(const Call& call),
                          int traits = 0);

// Whether a strict function must skip the row.
inline bool IsNullRow(const Call& call, size_t row) {
  return call.nulls != nullptr && call.nulls[row] != 0;
}

// An uninitialised vector that is constant if `input` is, and has its size.
Vector AllocateLike(const Vector& input, Layout layout);

// Narrows a function's kInt64 results, after checking them against the range of the result type.
Vector FinishIntegers(const Call& call, const Vector& integers);

// A string of no bytes that may be read past its end, as all in a vector may.
std::string_view EmptyString();

namespace rowwise {

// Deals a call's arguments to the parameters.
struct Dealer {
  const Call& call;
  StringBuilder* builder;
  size_t next = 0;
};

// Integers of all widths are read as int64, so that each function is compiled once.
Vector Widen(const Vector& integers);
// What keeps the bytes of all string arguments alive.
std::shared_ptr<const void> HeapOfArguments(const Call& call);

template <typename T>
class Argument {
 public:
  explicit Argument(Dealer& dealer) : vector_(dealer.call.arguments[dealer.next++]) {
    if constexpr (std::is_same_v<T, int64_t>) vector_ = Widen(vector_);
    values_ = vector_.values<T>();
    row_mask_ = vector_.constant ? 0 : SIZE_MAX;
  }
  T At(size_t row) const { return values_[row & row_mask_]; }

 private:
  Vector vector_;
  const T* values_;
  size_t row_mask_;
};

template <>
class Argument<Value> {
 public:
  explicit Argument(Dealer& dealer);
  const Value& At(size_t row);

 private:
  const Vector& vector_;
  const Type& type_;
  Value value_;
};

template <>
struct Argument<Numeric> {
  explicit Argument(Dealer& dealer) : vector(dealer.call.arguments[dealer.next++]) {}
  Numeric At(size_t row) const { return NumericAt(vector, row); }
  const Vector& vector;
};

template <>
struct Argument<Call> {
  explicit Argument(Dealer& dealer) : call(dealer.call) {}
  const Call& At(size_t) const { return call; }
  const Call& call;
};

template <>
struct Argument<StringBuilder> {
  explicit Argument(Dealer& dealer) : builder(*dealer.builder) {}
  StringBuilder& At(size_t) const { return builder; }
  StringBuilder& builder;
};

// Collects the results, which come in the order of the rows.
template <typename T>
class Results {
 public:
  explicit Results(size_t rows)
      : vector_(Vector::Allocate(LayoutOf<T>(), rows)), values_(vector_.mutable_values<T>()) {}
  void Set(size_t row, T value) { values_[row] = value; }
  void Skip(size_t row) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      values_[row] = EmptyString();
    } else {
      values_[row] = T{};
    }
  }
  Vector Finish(const Call& call) {
    if constexpr (std::is_same_v<T, int64_t>) return FinishIntegers(call, vector_);
    if constexpr (std::is_same_v<T, bool>) vector_.bounds = {0, 1};
    if constexpr (std::is_same_v<T, std::string_view>) vector_.heap = HeapOfArguments(call);
    return std::move(vector_);
  }

 private:
  Vector vector_;
  T* values_;
};

template <>
class Results<Value> {
 public:
  explicit Results(size_t rows);
  ~Results();
  void Set(size_t row, Value value);
  void Skip(size_t) {}
  Vector Finish(const Call& call);

 private:
  std::vector<Value> values_;
};

template <>
class Results<Numeric> {
 public:
  explicit Results(size_t rows) : values_(rows) {}
  void Set(size_t row, Numeric value) { values_[row] = std::move(value); }
  void Skip(size_t) {}
  Vector Finish(const Call&) { return NumericsToVector(values_); }

 private:
  std::vector<Numeric> values_;
};

template <>
class Results<std::string> {
 public:
  explicit Results(size_t rows) : builder(rows) {}
  void Set(size_t, std::string_view value) { builder.AddRow(value); }
  void Skip(size_t) { builder.EndRow(); }
  Vector Finish(const Call&) { return builder.Finish(); }

  StringBuilder builder;
};

template <typename T>
class Results<std::optional<T>> {
 public:
  explicit Results(size_t rows) : values_(rows), nulls_(AllocateArray<uint8_t>(rows)) {}
  void Set(size_t row, std::optional<T> value) {
    if (!value) return Skip(row);
    nulls_.get()[row] = 0;
    values_.Set(row, std::move(*value));
  }
  void Skip(size_t row) {
    nulls_.get()[row] = 1;
    any_null_ = true;
    values_.Skip(row);
  }
  Vector Finish(const Call& call) {
    Vector vector = values_.Finish(call);
    if (any_null_) vector.nulls = nulls_;
    return vector;
  }

 private:
  Results<T> values_;
  std::shared_ptr<uint8_t> nulls_;
  bool any_null_ = false;
};

template <auto Function, typename Result, typename... Parameters>
Vector Run(const Call& call, Result (*)(Parameters...)) {
  constexpr bool kAppends = std::is_void_v<Result>;
  Results<std::conditional_t<kAppends, std::string, Result>> results(call.rows);
  Dealer dealer{call, nullptr};
  if constexpr (kAppends) dealer.builder = &results.builder;
  const auto loop = [&](auto&... arguments) {
    const uint8_t* const nulls = call.nulls;
    for (size_t row = 0, rows = call.rows; row < rows; ++row) {
      if (nulls != nullptr && nulls[row] != 0) {
        results.Skip(row);
      } else if constexpr (kAppends) {
        Function(arguments.At(row)...);
        results.builder.EndRow();
      } else {
        results.Set(row, Function(arguments.At(row)...));
      }
    }
  };
  // Braces make the parameters take their arguments from left to right.
  std::tuple<Argument<std::remove_cvref_t<Parameters>>...> arguments{
      Argument<std::remove_cvref_t<Parameters>>(dealer)...};
  std::apply(loop, arguments);
  return results.Finish(call);
}

}  // namespace rowwise

template <auto Function>
Vector Rowwise(const Call& call) {
  return rowwise::Run<Function>(call, +Function);
}

}  // namespace threescore
