#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace threescore {

// The group of each row of one batch, shared by all the accumulators that read the batch. Other
// forms of the numbers are worked out on first use. The numbers given must outlive it.
class Groups {
 public:
  // Up to this many groups, accumulators visit each group with SIMD rather than each row.
  static constexpr size_t kFew = 16;

  struct Tally {
    uint8_t group;
    uint32_t rows;
  };

  // All rows belong to group 0, the only one.
  explicit Groups(size_t rows) : rows_(rows), count_(1) {}
  // Row i belongs to ids[i], which is below `count`. Bytes are quicker for few groups.
  Groups(const uint32_t* ids, size_t rows, size_t count) : rows_(rows), count_(count), ids_(ids) {}
  Groups(const uint8_t* ids, size_t rows, size_t count) : rows_(rows), count_(count), bytes_(ids) {}

  size_t rows() const { return rows_; }
  size_t count() const { return count_; }
  bool few() const { return count_ <= kFew; }

  const uint32_t* ids() const;
  // Both require few().
  const uint8_t* bytes() const;
  // The groups that have rows in this batch.
  std::span<const Tally> present() const;

 private:
  size_t rows_, count_;
  mutable const uint32_t* ids_ = nullptr;
  mutable const uint8_t* bytes_ = nullptr;
  mutable std::shared_ptr<uint32_t> own_ids_;
  mutable std::shared_ptr<uint8_t> own_bytes_;
  mutable std::array<Tally, kFew> present_;
  mutable size_t present_count_ = 0;
};

}  // namespace threescore
