#include "engine/functions/groups.h"

#include "engine/base/memory.h"
#include "engine/vector/masks.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// All zero if `ids` is null.
template <typename To, typename From>
std::shared_ptr<To> ConvertIds(const From* ids, size_t rows) {
  auto converted = AllocateArray<To>(rows);
  To* out = converted.get();
  if (ids == nullptr) {
    std::fill_n(out, rows, 0);
  } else {
    ForEachRow(rows, [=](size_t i) { out[i] = static_cast<To>(ids[i]); });
  }
  return converted;
}

}  // namespace

const uint32_t* Groups::ids() const {
  if (ids_ == nullptr) {
    own_ids_ = ConvertIds<uint32_t>(bytes_, rows_);
    ids_ = own_ids_.get();
  }
  return ids_;
}

const uint8_t* Groups::bytes() const {
  if (bytes_ == nullptr) {
    own_bytes_ = ConvertIds<uint8_t>(ids_, rows_);
    bytes_ = own_bytes_.get();
  }
  return bytes_;
}

std::span<const Groups::Tally> Groups::present() const {
  if (present_count_ == 0) {
    size_t left = rows_;
    for (uint8_t group = 0; left > 0; ++group) {
      const size_t rows = group + 1U == count_ ? left : CountEqual(bytes(), rows_, group);
      if (rows > 0) present_[present_count_++] = {group, static_cast<uint32_t>(rows)};
      left -= rows;
    }
  }
  return {present_.data(), present_count_};
}

}  // namespace threescore
