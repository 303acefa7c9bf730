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

constexpr size_t kLeastRunRows = 32;

template <typename Id>
std::vector<Groups::Tally> FindLongRuns(const Id* ids, size_t rows) {
  constexpr size_t kProbes = 8;
  if (rows < kLeastRunRows) return {};
  size_t changes = 0;
  for (size_t probe = 0; probe < kProbes; ++probe) {
    const Id* near = ids + probe * (rows - 3) / kProbes;
    changes += near[0] != near[1] || near[0] != near[3];
  }
  if (changes > kProbes / 2) return {};
  const Mask is_last = AllocateArray<uint8_t>(rows);
  ForEachRow(rows - 1, [=, out = is_last.get()](size_t i) { out[i] = ids[i] != ids[i + 1]; });
  is_last.get()[rows - 1] = 1;
  const Selection lasts = Selection::FromMask(is_last, rows);
  if (lasts.size() * kLeastRunRows > rows) return {};
  std::vector<Groups::Tally> runs;
  runs.reserve(lasts.size());
  uint32_t start = 0;
  for (const uint32_t last : std::span(lasts.rows(), lasts.size())) {
    runs.push_back({ids[last], last + 1 - start});
    start = last + 1;
  }
  return runs;
}

template <typename Id>
std::shared_ptr<Id> KeptIds(const Id* ids, size_t rows, const Selection& kept) {
  // The kernel reads past the end, for which the caller's array need not allow.
  const auto all = AllocateArray<Id>(rows);
  auto some = AllocateArray<Id>(kept.size());
  std::copy_n(ids, rows, all.get());
  Compress(all.get(), sizeof(Id), kept.mask(), rows, some.get());
  return some;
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

std::span<const Groups::Tally> Groups::long_runs() const {
  if (count_ == 1) {
    whole_.rows = rows_;
    return {&whole_, rows_ > 0 ? 1U : 0U};
  }
  if (!runs_) runs_ = bytes_ != nullptr ? FindLongRuns(bytes_, rows_) : FindLongRuns(ids_, rows_);
  return *runs_;
}

const Groups::Subset& Groups::Without(const Mask& nulls) const {
  if (subset_ != nullptr && subset_->nulls == nulls) return *subset_;
  const Selection kept = Selection::FromMask(NotMask(nulls.get(), rows_), rows_);
  Groups rest(kept.size());
  rest.count_ = count_;
  if (count_ > 1 && kept.size() > 0 && kept.size() < rows_) {
    if (few()) {
      rest.own_bytes_ = KeptIds(bytes(), rows_, kept);
    } else {
      rest.own_ids_ = KeptIds(ids(), rows_, kept);
    }
    rest.bytes_ = rest.own_bytes_.get();
    rest.ids_ = rest.own_ids_.get();
  }
  subset_ = std::make_shared<Subset>(Subset{nulls, kept, std::move(rest)});
  return *subset_;
}

std::span<const Groups::Tally> Groups::tallies() const {
  if (!long_runs().empty()) return long_runs();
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
