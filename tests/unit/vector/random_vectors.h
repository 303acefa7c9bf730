// Seeded random values, and vectors that hold them in a random one of their forms.
#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/types/array_shape.h"
#include "engine/types/limits.h"
#include "engine/types/text_form.h"
#include "engine/vector/access.h"
#include "engine/vector/numerics.h"
#include "engine/vector/selection.h"
#include "engine/vector/transform.h"

namespace threescore {

using Values = std::vector<Value>;

inline Value Int(int64_t integer) { return Value(integer); }
inline Value Text(std::string text) { return Value(std::move(text)); }
inline Value Decimal(std::string_view text) { return Value(Numeric::Parse(text)); }

inline std::string Show(const Type& type, const Value& value) {
  if (value.is_null()) return "NULL";
  std::string text;
  AppendText(type, value, {}, text);
  return text;
}

inline std::vector<Type> SampleTypes() {
  using enum TypeId;
  return {kBool,
          kInt2,
          kInt4,
          kInt8,
          kFloat8,
          kNumeric,
          kText,
          kBpchar,
          kInterval,
          Type::ArrayOf(kText),
          Type::RecordOf({kNumeric, Type::ArrayOf(kInt4)})};
}

// Whether the vector keeps the promises of vector.h and holds exactly these values.
inline testing::AssertionResult Holds(const Vector& vector, const Type& type,
                                      const Values& expected) {
  if (vector.size != expected.size()) return testing::AssertionFailure() << "size " << vector.size;
  for (size_t i = 0; i < vector.size; ++i) {
    if (HasBounds(vector) &&
        (IntegerAt(vector, i) < vector.bounds.min || IntegerAt(vector, i) > vector.bounds.max)) {
      return testing::AssertionFailure() << "row " << i << " is out of bounds";
    }
    if (vector.contiguous && i > 0 &&
        StringAt(vector, i - 1).end() != StringAt(vector, i).begin()) {
      return testing::AssertionFailure() << "row " << i << " is not contiguous";
    }
    const Value actual = vector.ValueAt(type, i);
    if (!actual.IdenticalTo(expected[i])) {
      return testing::AssertionFailure()
             << type.ToString() << " row " << i << " is " << Show(type, actual) << ", not "
             << Show(type, expected[i]);
    }
  }
  return testing::AssertionSuccess();
}

// Runs each test with every SIMD target that the processor has, each with its own seed.
class RandomVectorTest : public testing::TestWithParam<int64_t> {
 public:
  static auto Targets() {
    std::vector<int64_t> targets = {HWY_STATIC_TARGET};
    for (const int64_t target : {HWY_AVX2, HWY_AVX3_DL}) {
      if ((hwy::SupportedTargets() & target) != 0) targets.push_back(target);
    }
    return testing::ValuesIn(targets);
  }

 protected:
  RandomVectorTest() { Restrict(GetParam()); }
  ~RandomVectorTest() override { Restrict(0); }

  size_t Below(size_t limit) { return random_() % limit; }
  bool OneIn(size_t n) { return Below(n) == 0; }
  template <typename T>
  T Pick(const std::vector<T>& choices) {
    return choices[Below(choices.size())];
  }
  size_t RandomRows() { return Pick<size_t>({1, 2, 63, 64, 65, 130, 300}); }

  // Values of one magnitude and kind, so that narrow forms occur too.
  Values RandomValues(const Type& type, size_t rows) {
    const Style style{.bits = Pick<int>({2, 2, 6, 7, 14, 15, 30, 31, 62, 63}),
                      .scale = Pick<int>({0, 0, 2, 2, 5, 20}),
                      .non_negative = OneIn(2),
                      .odd = OneIn(4)};
    const bool nulls = OneIn(3), alike = OneIn(8);
    Values values;
    for (size_t i = 0; i < rows; ++i) {
      if (alike && i > 0) {
        values.push_back(values.front());
      } else {
        values.push_back(nulls && OneIn(4) ? Value() : RandomValue(type, style));
      }
    }
    return values;
  }

  Vector InRandomForm(const Type& type, const Values& values) {
    const auto like_first = [&](const Value& value) { return value.IdenticalTo(values.front()); };
    if (!values.empty() && std::ranges::all_of(values, like_first) && !OneIn(4)) {
      return Vector::Constant(type, values.front(), values.size());
    }
    Vector vector = Vector::FromValues(type, values);
    if (type.representation() == Representation::kString && OneIn(2)) return Coded(vector);
    if (type.id == TypeId::kNumeric && OneIn(8)) return EncodeNumerics(vector);
    if (type.id == TypeId::kNumeric && !IsEncoded(vector) && OneIn(4)) {
      vector = Rescale(vector, vector.scale + 1).value_or(vector);
    }
    if (HasBounds(vector) && type.id != TypeId::kBool && OneIn(3)) {
      const Layout wide =
          type.id == TypeId::kNumeric && OneIn(3) ? Layout::kInt128 : Layout::kInt64;
      vector = ConvertWidth(vector, OneIn(2) ? wide : std::max(vector.layout, Layout::kInt16));
      if (HasBounds(vector) && OneIn(2)) vector.bounds = LayoutRange(vector.layout);
    }
    return vector;
  }

  Selection RandomSelection(size_t rows) {
    if (rows == 0 || OneIn(2)) {
      auto mask = AllocateArray<uint8_t>(rows);
      const auto percent = Pick<size_t>({0, 3, 30, 90, 100});
      std::fill_n(mask.get(), rows + kBufferSlackBytes, 1);
      for (size_t i = 0; i < rows; ++i) mask.get()[i] = Below(100) < percent;
      return Selection::FromMask(std::move(mask), rows);
    }
    const size_t size = Below(2 * rows);
    auto picked = AllocateArray<uint32_t>(size);
    for (size_t i = 0; i < size; ++i) picked.get()[i] = Below(rows);
    return {std::move(picked), size};
  }

 private:
  struct Style {
    int bits, scale;
    bool non_negative, odd;
  };

  // Like a processor whose best target this is; 0 lifts that. Lesser targets have higher bits.
  static void Restrict(int64_t target) {
    hwy::SetSupportedTargetsForTest(0);
    hwy::SetSupportedTargetsForTest(hwy::SupportedTargets() & -target);
  }

  int64_t RandomInteger(int bits, const Style& style) {
    const int64_t max = INT64_MAX >> (63 - bits);
    const int64_t magnitude = style.odd && OneIn(4) ? max : static_cast<int64_t>(random_() & max);
    return style.non_negative || OneIn(2) ? magnitude : -magnitude - 1;
  }

  Numeric RandomNumeric(const Style& style) {
    Numeric plain(RandomInteger(style.bits, style),
                  style.odd ? static_cast<int>(Below(style.scale + 1)) : style.scale);
    if (!style.odd || style.bits < 31 || !OneIn(8)) return plain;
    if (style.bits == 31) return plain * Numeric(PowerOfTen(27), 0);
    return Pick<Numeric>({Numeric::NaN(), Numeric::Infinity(OneIn(2)), plain * plain * plain});
  }

  Value RandomValue(const Type& type, const Style& style) {
    switch (type.representation()) {
      case Representation::kInteger:
        if (type.id == TypeId::kBool) return Value::Bool(OneIn(2));
        return Value(RandomInteger(
            std::min<int>(style.bits, std::popcount<uint64_t>(MaxOf(type.id))), style));
      case Representation::kFloat:
        if (style.odd && OneIn(4))
          return Value(Pick<double>({NAN, -NAN, INFINITY, -INFINITY, -0.0}));
        return Value(static_cast<double>(RandomInteger(std::min(style.bits, 20), style)) / 4);
      case Representation::kNumeric:
        return Value(RandomNumeric(style));
      case Representation::kString: {
        std::string text;
        for (size_t n = Below(style.bits + 1); n > 0; --n)
          text += Pick<std::string>({"a", "b", " ", "é"});
        return Value(text);
      }
      case Representation::kInterval:
        return Value(Interval{static_cast<int64_t>(Below(3)) * 86'400'000'000,
                              static_cast<int32_t>(Below(3)) * 30 - 1,
                              static_cast<int32_t>(Below(2))});
      case Representation::kArray: {
        const size_t count = Below(3);
        ArrayShape shape;
        if (style.odd && OneIn(2)) shape.AddDimension(1);
        shape.AddDimension(static_cast<int64_t>(count), style.odd && OneIn(2) ? 0 : 1);
        return Value(RandomValues(type.element(), count), shape.Encode());
      }
      case Representation::kRecord:
        break;
    }
    Values fields;
    for (const Type& field : *type.children) fields.push_back(RandomValues(field, 1).front());
    return Value(std::move(fields));
  }

  // The dictionary has an entry that no row uses.
  static Vector Coded(const Vector& strings) {
    std::vector<std::string> entries = {"unused"};
    Values codes;
    for (size_t i = 0; i < strings.size; ++i) {
      const size_t code = std::ranges::find(entries, StringAt(strings, i)) - entries.begin();
      if (code == entries.size()) entries.emplace_back(StringAt(strings, i));
      codes.push_back(Int(static_cast<int64_t>(code)));
    }
    Vector coded = Vector::FromValues(TypeId::kInt4, codes);
    coded.nulls = strings.nulls;
    coded.dictionary = std::make_shared<Vector>(
        Vector::FromValues(TypeId::kText, Values(entries.begin(), entries.end())));
    return coded;
  }

  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
};

}  // namespace threescore
