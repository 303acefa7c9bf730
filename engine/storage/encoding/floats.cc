#include "engine/storage/encoding/floats.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "engine/storage/encoding/checks.h"
#include "engine/vector/small_conversions.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

enum class FloatScheme : uint8_t { kBits, kDecimal, kSingleDecimal };

constexpr std::array kFloatPowersOfTen = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                          1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};

struct DecimalForm {
  FloatScheme scheme;
  size_t decimals;

  int64_t BitsOf(int64_t integer) const {
    const double real = SmallToDouble(integer) / kFloatPowersOfTen[decimals];
    return std::bit_cast<int64_t>(
        scheme == FloatScheme::kSingleDecimal ? double{static_cast<float>(real)} : real);
  }

  // False unless every one comes back as it was, which -0 and NaN do not.
  bool Convert(std::span<const int64_t> bits, int64_t* integers) const {
    return Vectorized([form = *this, bits, integers] {
      constexpr double kLargest = 1e15;
      int64_t difference = 0;
      for (size_t i = 0; i < bits.size(); ++i) {
        const double scaled = std::bit_cast<double>(bits[i]) * kFloatPowersOfTen[form.decimals];
        integers[i] = NearestSmall(std::abs(scaled) < kLargest ? scaled : 0);
        difference |= form.BitsOf(integers[i]) ^ bits[i];
      }
      return difference == 0;
    });
  }
};

}  // namespace

void EncodeFloats(std::span<const int64_t> bits, ByteWriter& writer, Compression compression) {
  constexpr size_t kProbed = 32;
  const IntegerBuffer integers(bits.size());
  // Exact decimals come first even if they are longer: those of binary fractions share a factor.
  for (const FloatScheme scheme : {FloatScheme::kDecimal, FloatScheme::kSingleDecimal}) {
    for (size_t decimals = 0; decimals < kFloatPowersOfTen.size(); ++decimals) {
      const DecimalForm form{scheme, decimals};
      if (!form.Convert(bits.first(std::min(kProbed, bits.size())), integers.data()) ||
          !form.Convert(bits, integers.data())) {
        continue;
      }
      writer.Write(scheme);
      writer.Write(decimals);
      return EncodeIntegers(integers, writer, compression);
    }
  }
  writer.Write(FloatScheme::kBits);
  EncodeIntegers(bits, writer, compression);
}

IntegerBuffer DecodeFloats(ByteReader& reader, size_t count) {
  const auto scheme = static_cast<FloatScheme>(
      ReadAtMost(reader, static_cast<uint64_t>(FloatScheme::kSingleDecimal)));
  if (scheme == FloatScheme::kBits) return DecodeIntegers(reader, count);
  const DecimalForm form{scheme, ReadAtMost(reader, kFloatPowersOfTen.size() - 1)};
  IntegerBuffer values = DecodeIntegers(reader, count);
  ForEachRow(count, [form, out = values.data()](size_t i) { out[i] = form.BitsOf(out[i]); });
  return values;
}

}  // namespace threescore
