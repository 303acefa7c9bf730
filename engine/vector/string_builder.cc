#include "engine/vector/string_builder.h"

#include <algorithm>

namespace threescore {

constexpr size_t kMaxRowBytes = (size_t{1} << 30) - 1;
// Batches are not charged to an account, so this is what stops a function that makes huge strings.
constexpr size_t kMaxGrownBytes = size_t{1} << 31;
constexpr size_t kLeastCapacity = 64, kMaxGuessedRowBytes = 64;

StringBuilder::StringBuilder(size_t expected_rows, size_t expected_bytes) {
  ends_.reserve(expected_rows);
  if (expected_bytes > 0) {
    bytes_ = AllocateArray<char>(expected_bytes);
    capacity_ = expected_bytes;
  }
}

void StringBuilder::Grow(size_t bytes) {
  const size_t needed = used_ + bytes, row_start = ends_.empty() ? 0 : ends_.back();
  if (needed - row_start > kMaxRowBytes) {
    throw SqlError(SqlState::kProgramLimitExceeded, "string is too long")
        .Detail("A string holds at most {} bytes.", kMaxRowBytes);
  }
  if (needed > capacity_) {
    if (needed > kMaxGrownBytes) {
      throw SqlError(SqlState::kProgramLimitExceeded, "strings are too long")
          .Detail("The strings of one batch of rows hold at most {} bytes.", kMaxGrownBytes);
    }
    // The rows so far tell how much all will need.
    const size_t per_row = std::min(needed / (ends_.size() + 1) + 1, kMaxGuessedRowBytes);
    const size_t capacity =
        std::clamp(std::max({needed, 2 * capacity_, per_row * ends_.capacity()}), kLeastCapacity,
                   kMaxGrownBytes);
    auto grown = AllocateArray<char>(capacity);
    std::copy_n(bytes_.get(), used_, grown.get());
    bytes_ = std::move(grown);
    capacity_ = capacity;
  }
  limit_ = std::min(capacity_, row_start + kMaxRowBytes);
}

Vector StringBuilder::Finish() {
  if (bytes_ == nullptr) bytes_ = AllocateArray<char>(0);
  Vector result = Vector::Allocate(Layout::kString, ends_.size());
  auto* out = result.mutable_values<std::string_view>();
  size_t start = 0;
  for (const size_t end : ends_) {
    *out++ = {bytes_.get() + start, end - start};
    start = end;
  }
  result.contiguous = true;
  result.heap = std::move(bytes_);
  used_ = capacity_ = limit_ = 0;
  ends_.clear();
  return result;
}

}  // namespace threescore
