// The encoded form is each dimension's length and lower bound, as int32 in the machine's order.
#include "engine/types/array_shape.h"

#include <cstring>

#include "engine/base/error.h"

namespace threescore {
namespace {

using Dimension = std::array<int32_t, 2>;

}  // namespace

void ThrowArrayTooLarge() {
  throw SqlError(SqlState::kProgramLimitExceeded, "array size exceeds the maximum allowed ({})",
                 kMaxArrayElements);
}

void CheckDimensionCount(size_t dimensions) {
  if (dimensions <= kMaxArrayDimensions) return;
  throw SqlError(SqlState::kProgramLimitExceeded,
                 "number of array dimensions ({}) exceeds the maximum allowed ({})", dimensions,
                 kMaxArrayDimensions);
}

ArrayShape ArrayShape::Decode(std::string_view encoded, size_t count) {
  ArrayShape shape;
  if (encoded.empty() && count > 0) shape.AddDimension(static_cast<int64_t>(count));
  for (Dimension dimension; !encoded.empty(); encoded.remove_prefix(sizeof dimension)) {
    std::memcpy(&dimension, encoded.data(), sizeof dimension);
    shape.AddDimension(dimension[0], dimension[1]);
  }
  return shape;
}

bool ArrayShape::Fits(std::string_view encoded, size_t count) {
  return encoded.size() % sizeof(Dimension) == 0 && Decode(encoded, count).ElementCount() == count;
}

std::string ArrayShape::Encode() const {
  std::string encoded;
  if (is_ordinary() || ElementCount() == 0) return encoded;
  for (int i = 0; i < dimensions; ++i) {
    const Dimension dimension = {lengths[i], lowers[i]};
    encoded.append(reinterpret_cast<const char*>(&dimension), sizeof dimension);
  }
  return encoded;
}

void ArrayShape::AddDimension(int64_t length, int64_t lower) {
  CheckDimensionCount(dimensions + 1);
  if (length < 0 || length > kMaxArrayElements) ThrowArrayTooLarge();
  if (lower + length > INT32_MAX) {
    throw SqlError(SqlState::kProgramLimitExceeded, "array lower bound is too large: {}", lower);
  }
  lengths[dimensions] = static_cast<int32_t>(length);
  lowers[dimensions++] = static_cast<int32_t>(lower);
}

size_t ArrayShape::ElementCount() const {
  int64_t count = dimensions > 0 ? 1 : 0;
  for (int i = 0; i < dimensions; ++i) {
    count *= lengths[i];
    if (count > kMaxArrayElements) ThrowArrayTooLarge();
  }
  return count;
}

ArrayShape ArrayShape::Inner() const {
  ArrayShape inner;
  for (int i = 1; i < dimensions; ++i) inner.AddDimension(lengths[i], lowers[i]);
  return inner;
}

ArrayShape ArrayShape::Stacked(int64_t length, int64_t lower) const {
  ArrayShape outer;
  outer.AddDimension(length, lower);
  for (int i = 0; i < dimensions; ++i) outer.AddDimension(lengths[i], lowers[i]);
  return outer;
}

std::string ArrayShape::ToString() const {
  std::string text;
  for (int i = 0; i < dimensions; ++i) text += fmt::format("[{}:{}]", lowers[i], upper(i));
  return text;
}

}  // namespace threescore
