#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "engine/types/numeric.h"
#include "engine/types/type.h"

namespace threescore {

struct Interval {
  int64_t microseconds = 0;
  int32_t days = 0;
  int32_t months = 0;

  // What intervals are compared by: microseconds, with months of 30 days.
  Int128 Span() const { return (Int128{months} * 30 + days) * 86'400'000'000 + microseconds; }

  static auto Fields(auto& self) { return std::tie(self.microseconds, self.days, self.months); }
};

// One SQL value or NULL, by its Representation; the type is kept beside it. For constants and
// slow paths: rows travel in vectors.
class Value {
 public:
  Value() = default;  // NULL.
  explicit Value(int64_t integer) : held_(integer) {}
  explicit Value(double real) : held_(real) {}
  explicit Value(Numeric numeric) : held_(std::move(numeric)) {}
  explicit Value(std::string string) : held_(std::move(string)) {}
  explicit Value(Interval interval) : held_(interval) {}
  // An array's elements or a record's fields.
  explicit Value(std::vector<Value> items) : held_(std::move(items)) {}
  // An array of any shape, which is an ArrayShape::Encode().
  explicit Value(std::vector<Value> items, std::string shape);
  static Value Bool(bool truth) { return Value(static_cast<int64_t>(truth)); }

  bool is_null() const { return held_.index() == 0; }
  int64_t integer() const { return std::get<int64_t>(held_); }
  double real() const { return std::get<double>(held_); }
  const Numeric& numeric() const { return std::get<Numeric>(held_); }
  const std::string& string() const { return std::get<std::string>(held_); }
  const Interval& interval() const { return std::get<Interval>(held_); }
  // Flat, whatever an array's shape.
  const std::vector<Value>& items() const;
  // Empty for an array that has at most one dimension and starts at 1.
  std::string_view shape() const;

  // Indistinguishable, which is stricter than SQL's equality: 1.0 is not 1.00, and NULL is NULL.
  bool IdenticalTo(const Value& other) const;

  void Serialize(ByteWriter& writer) const;
  static Value Deserialize(ByteReader& reader);

 private:
  struct ShapedArray;

  std::variant<std::monostate, int64_t, double, Numeric, std::string, Interval, std::vector<Value>,
               std::shared_ptr<const ShapedArray>>
      held_;
};

// SQL's order: negative, zero or positive. NULL equals NULL and is highest; then NaN.
int CompareValues(const Type& type, const Value& a, const Value& b);

// Appends bytes whose memcmp order and equality are CompareValues'. No key is a prefix of another.
void AppendSortKey(const Type& type, const Value& value, std::string& key);

}  // namespace threescore
