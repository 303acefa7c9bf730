// Integers, decimals and floats as text. A Write function returns the end of what it wrote.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "engine/types/numeric.h"

namespace threescore {

// Room for what any one Write function writes, here or in datetime_text.h.
inline constexpr size_t kMaxWrittenBytes = 96;

constexpr UInt128 Magnitude(Int128 integer) { return integer < 0 ? -UInt128(integer) : integer; }
constexpr uint64_t Magnitude(int64_t integer) { return integer < 0 ? -uint64_t(integer) : integer; }

// Of a uint64_t or a UInt128. Zero has one digit.
template <typename Unsigned>
int CountDigits(Unsigned value) {
  value |= 1;
  // 1233 / 4096 is just under log10(2).
  const int at_least = static_cast<int>(std::bit_width(value)) * 1233 >> 12;
  return at_least + (value >= static_cast<Unsigned>(PowerOfTen(at_least)));
}

// Writes the last `count` digits of `value` before `end`, and returns the value of the others.
template <typename Unsigned>
Unsigned WriteLastDigits(Unsigned value, int count, char* end) {
  static constexpr auto kPairs = [] {
    std::array<char, 200> pairs{};
    for (int i = 0; i < 200; ++i) pairs[i] = '0' + (i % 2 == 0 ? i / 20 : i / 2 % 10);
    return pairs;
  }();
  for (; count >= 2; count -= 2, value /= 100) std::memcpy(end -= 2, &kPairs[value % 100 * 2], 2);
  if (count == 0) return value;
  end[-1] = static_cast<char>('0' + value % 10);
  return value / 10;
}

// With zeros in front, to make at least `width` digits.
inline char* WritePadded(uint64_t value, int width, char* out) {
  if (value >= static_cast<uint64_t>(PowerOfTen(width))) width = CountDigits(value);
  WriteLastDigits(value, width, out + width);
  return out + width;
}

// unscaled / 10^scale, of an int64_t or an Int128. Requires scale <= kMaxFastDigits.
template <typename Signed>
char* WriteDecimal(Signed unscaled, int scale, char* out) {
  *out = '-';
  out += unscaled < 0;
  auto magnitude = Magnitude(unscaled);
  const int digits = CountDigits(magnitude), whole_digits = digits > scale ? digits - scale : 1;
  char* const point = out + whole_digits;
  if (scale > 0) {
    *point = '.';
    magnitude = WriteLastDigits(magnitude, scale, point + 1 + scale);
  }
  WriteLastDigits(magnitude, whole_digits, point);
  return scale > 0 ? point + 1 + scale : point;
}

inline char* WriteInteger(int64_t integer, char* out) { return WriteDecimal(integer, 0, out); }

inline char* WriteBytes(std::string_view bytes, char* out) {
  return out + bytes.copy(out, bytes.size());
}

// With the fewest digits that read back as the same value, unless extra_digits is below 1.
char* WriteFloat(TypeId type, double real, int extra_digits, char* out);

// Of smallint, integer, bigint or oid.
int64_t ParseInteger(TypeId type, std::string_view text);
double ParseFloat(TypeId type, std::string_view text);

}  // namespace threescore
