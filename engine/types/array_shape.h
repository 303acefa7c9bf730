// The dimensions and lower bounds of an array, whose elements are kept flat, in row-major order.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace threescore {

inline constexpr int kMaxArrayDimensions = 6;
inline constexpr int64_t kMaxArrayElements = (int64_t{1} << 27) - 1;

// An empty array has no dimension. An ordinary one has at most one, which starts at 1.
struct ArrayShape {
  // Of an array of `count` elements. `encoded` comes from Encode().
  static ArrayShape Decode(std::string_view encoded, size_t count);
  // Whether bytes from a file are the encoded shape of that many elements.
  static bool Fits(std::string_view encoded, size_t count);
  // No bytes for an ordinary array, so that those cost nothing.
  std::string Encode() const;

  // Makes it the innermost. Throws 54000 if there are too many, or it is too long.
  void AddDimension(int64_t length, int64_t lower = 1);
  // Throws 54000 if there are too many.
  size_t ElementCount() const;
  int32_t upper(int dimension) const { return lowers[dimension] + lengths[dimension] - 1; }
  bool is_ordinary() const { return dimensions == 0 || (dimensions == 1 && lowers[0] == 1); }
  // Without the first dimension, which it must have.
  ArrayShape Inner() const;
  // With a new first dimension.
  ArrayShape Stacked(int64_t length, int64_t lower = 1) const;
  // Such as "[0:1][1:3]".
  std::string ToString() const;

  // How PostgreSQL orders arrays that have the same elements.
  auto operator<=>(const ArrayShape&) const = default;

  int dimensions = 0;
  std::array<int32_t, kMaxArrayDimensions> lengths{}, lowers{};
};

[[noreturn]] void ThrowArrayTooLarge();
// Throws 54000 beyond kMaxArrayDimensions.
void CheckDimensionCount(size_t dimensions);

}  // namespace threescore
