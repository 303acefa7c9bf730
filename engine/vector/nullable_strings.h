#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/vector/string_builder.h"

namespace threescore {

// A StringBuilder for rows of which some may be NULL, when their number is not known ahead.
class NullableStrings {
 public:
  void Add(std::optional<std::string_view> string) {
    if (string) return strings_.AddRow(*string);
    nulls_.resize(rows());
    nulls_.push_back(1);
    strings_.EndRow();
  }
  size_t rows() const { return strings_.rows(); }

  // Leaves it empty.
  Vector Finish() {
    Vector result = strings_.Finish();
    if (nulls_.empty()) return result;
    nulls_.resize(result.size);
    result.nulls = AllocateArray<uint8_t>(result.size);
    std::ranges::copy(nulls_, result.nulls.get());
    nulls_.clear();
    return result;
  }

 private:
  StringBuilder strings_;
  std::vector<uint8_t> nulls_;  // Ends at the last NULL.
};

}  // namespace threescore
