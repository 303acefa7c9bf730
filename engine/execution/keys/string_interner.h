#pragma once

#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

#include "engine/execution/keys/tag_table.h"

namespace threescore {

// Numbers distinct strings from 0, keeping its own copy of each.
class StringInterner {
 public:
  void Add(std::span<const std::string_view> strings, int32_t* ids);
  // Gives kMissingKey for a string that was never added.
  void Find(std::span<const std::string_view> strings, int32_t* ids) const;

  size_t size() const { return strings_.size(); }
  size_t MemoryBytes() const;
  // The most that it takes while so many strings are added, without their own bytes.
  size_t PeakBytes(size_t more) const;
  void Clear();

 private:
  void FindTagged(std::span<const std::string_view> strings, const uint32_t* tags,
                  int32_t* ids) const;

  TagTable table_;
  std::vector<std::string_view> strings_;
  std::pmr::monotonic_buffer_resource arena_;
  size_t arena_bytes_ = 0;
  size_t expected_ = 0;  // As many as before the last Clear.
};

}  // namespace threescore
