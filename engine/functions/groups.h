#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/vector/masks.h"
#include "engine/vector/selection.h"

namespace threescore {

// The group of each row of one batch, shared by all the accumulators that read the batch. Other
// forms of the numbers are worked out on first use. The numbers given must outlive it.
class Groups {
 public:
  struct Tally {
    uint32_t group, rows;
  };
  struct Subset;

  // All rows belong to group 0, the only one.
  explicit Groups(size_t rows) : rows_(rows), count_(1) {}
  // Row i belongs to ids[i], which is below `count`. Bytes are quicker for few groups.
  Groups(const uint32_t* ids, size_t rows, size_t count) : rows_(rows), count_(count), ids_(ids) {}
  Groups(const uint8_t* ids, size_t rows, size_t count) : rows_(rows), count_(count), bytes_(ids) {}

  size_t rows() const { return rows_; }
  size_t count() const { return count_; }
  bool few() const { return count_ <= kFew; }
  // Whether accumulators should visit each group with SIMD, rather than each row.
  bool folds() const { return few() || !long_runs().empty(); }

  const uint32_t* ids() const;
  // Requires few().
  const uint8_t* bytes() const;
  // The runs of rows with one group, in order, if they are long. Otherwise none.
  std::span<const Tally> long_runs() const;
  // Those, or else the groups that have rows in this batch. Requires folds().
  std::span<const Tally> tallies() const;

  // The rows that are not set in `nulls`. It lasts until the next call with another mask.
  const Subset& Without(const Mask& nulls) const;

 private:
  static constexpr size_t kFew = 16;

  size_t rows_, count_;
  mutable const uint32_t* ids_ = nullptr;
  mutable const uint8_t* bytes_ = nullptr;
  mutable std::shared_ptr<uint32_t> own_ids_;
  mutable std::shared_ptr<uint8_t> own_bytes_;
  mutable std::optional<std::vector<Tally>> runs_;
  mutable Tally whole_{};  // The one run, if there is one group.
  mutable std::array<Tally, kFew> present_;
  mutable size_t present_count_ = 0;
  mutable std::shared_ptr<Subset> subset_;
};

struct Groups::Subset {
  Mask nulls;
  Selection kept;
  Groups groups;  // Only if it has some rows, but not all.
};

}  // namespace threescore
