#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "engine/vector/vector.h"

namespace threescore {

// Makes a contiguous kString vector, one row after another.
class StringBuilder {
 public:
  explicit StringBuilder(size_t expected_rows = 0, size_t expected_bytes = 0);

  // Adds to the current row. Throws 54000 when a row passes 1 GB, or all pass both 2 GB and
  // `expected_bytes`.
  void Append(std::string_view bytes) {
    Commit(std::copy(bytes.begin(), bytes.end(), Reserve(bytes.size())));
  }
  // The same in two steps: write at most that many bytes at the place returned, then give their
  // end.
  char* Reserve(size_t bytes) {
    if (used_ + bytes > limit_) [[unlikely]]
      Grow(bytes);
    return bytes_.get() + used_;
  }
  void Commit(const char* end) { used_ = end - bytes_.get(); }
  void EndRow() { ends_.push_back(used_); }
  void AddRow(std::string_view bytes) {
    Append(bytes);
    EndRow();
  }
  size_t rows() const { return ends_.size(); }

  // Leaves the builder empty. The caller sets `nulls`.
  Vector Finish();

 private:
  void Grow(size_t bytes);

  std::shared_ptr<char> bytes_;
  size_t used_ = 0, capacity_ = 0;
  size_t limit_ = 0;  // Up to here there is room, and the current row is not too long.
  std::vector<size_t> ends_;
};

}  // namespace threescore
