#pragma once

#include <cstdint>
#include <memory>

#include "engine/vector/vector.h"

namespace threescore {

// Rows picked from a vector or batch, in any order and perhaps repeated. Copies share their
// buffers.
class Selection {
 public:
  Selection() = default;
  Selection(std::shared_ptr<const uint32_t> rows, size_t size)
      : rows_(std::move(rows)), size_(size) {}
  // The rows whose byte in `mask` is 1; the others are 0. The mask is kept, since taking most of a
  // narrow vector is quicker by mask than by row number.
  static Selection FromMask(std::shared_ptr<const uint8_t> mask, size_t mask_size);
  // The rows where a boolean vector is true, so not NULL.
  static Selection WhereTrue(const Vector& booleans);

  size_t size() const { return size_; }
  // The row numbers. For a mask they are worked out on first use, so this is not thread safe.
  const uint32_t* rows() const;
  // Null unless made from a mask.
  const uint8_t* mask() const { return mask_.get(); }
  size_t mask_size() const { return mask_size_; }

  // The selection that has the effect of taking this one and then `next`.
  Selection Then(const Selection& next) const;
  Selection Slice(size_t offset, size_t size) const;

 private:
  mutable std::shared_ptr<const uint32_t> rows_;
  size_t size_ = 0;
  std::shared_ptr<const uint8_t> mask_;
  size_t mask_size_ = 0;
};

// Keeps the layout, bounds, scale and dictionary, and copies no string's bytes.
Vector Take(const Vector& vector, const Selection& selection);

}  // namespace threescore
