#include "engine/functions/regex/positions.h"

#include <utility>

namespace threescore::regex {
namespace {

// The bits of a word that stand for positions below `limit`.
uint64_t BitsBelow(size_t index, size_t limit) {
  if (index != limit / 64) return index < limit / 64 ? UINT64_MAX : 0;
  return (uint64_t{1} << limit % 64) - 1;
}

}  // namespace

template <typename Compute>
ManyPositions ManyPositions::Of(size_t base, size_t end, const Compute& word) {
  ManyPositions set(base, std::max(base, end));
  for (size_t i = base; i < end; ++i) set.words_[i - base] = word(i);
  return std::move(set).Trimmed();
}

ManyPositions ManyPositions::Trimmed() && {
  while (!words_.empty() && words_.back() == 0) words_.pop_back();
  const auto first = std::ranges::find_if(words_, [](uint64_t word) { return word != 0; });
  base_ += first - words_.begin();
  words_.erase(words_.begin(), first);
  return std::move(*this);
}

uint64_t ManyPositions::WordBelow(size_t index, size_t limit) const {
  return WordAt(index) & BitsBelow(index, limit);
}

uint64_t ManyPositions::WordFrom(size_t index, size_t limit) const {
  return WordAt(index) & ~BitsBelow(index, limit);
}

ManyPositions ManyPositions::Between(size_t first, size_t last) {
  return Of(first / 64, last / 64 + 1,
            [&](size_t i) { return BitsBelow(i, last + 1) & ~BitsBelow(i, first); });
}

size_t ManyPositions::FirstFrom(size_t position) const {
  size_t index = std::max(position / 64, base_);
  while (WordFrom(index, position) == 0) ++index;
  return 64 * index + std::countr_zero(WordFrom(index, position));
}

ManyPositions ManyPositions::operator&(const ManyPositions& other) const {
  return Of(std::max(base_, other.base_), std::min(end(), other.end()),
            [&](size_t i) { return WordAt(i) & other.WordAt(i); });
}

ManyPositions ManyPositions::Without(const ManyPositions& other) const {
  return Of(base_, end(), [&](size_t i) { return WordAt(i) & ~other.WordAt(i); });
}

void ManyPositions::operator|=(const ManyPositions& other) {
  if (other.empty()) return;
  if (empty()) base_ = other.base_;
  if (other.base_ < base_)
    words_.insert(words_.begin(), std::exchange(base_, other.base_) - other.base_, 0);
  words_.resize(std::max(end(), other.end()) - base_);
  for (size_t i = other.base_; i < other.end(); ++i) words_[i - base_] |= other.WordAt(i);
}

ManyPositions ManyPositions::Forward(const ManyPositions& characters, size_t limit) const {
  uint64_t carry = 0;
  return Of(base_, end() + 1, [&](size_t i) {
    const uint64_t moving = WordAt(i) & characters.WordBelow(i, limit);
    return moving << 1 | std::exchange(carry, moving >> 63);
  });
}

ManyPositions ManyPositions::Backward(const ManyPositions& characters, size_t limit) const {
  return Of(base_ - (base_ > 0), end(), [&](size_t i) {
    return (WordAt(i) >> 1 | WordAt(i + 1) << 63) & characters.WordFrom(i, limit);
  });
}

ManyPositions ManyPositions::FarForward(const ManyPositions& characters, size_t limit) const {
  ManyPositions reached(base_, base_);
  reached.words_.reserve(words_.size() + 1);
  uint64_t carry = 0;
  for (size_t i = base_; i < end() || carry != 0; ++i) {
    const uint64_t open = characters.WordBelow(i, limit);
    const UInt128 sum = UInt128{WordAt(i) & open} + open + carry;
    reached.words_.push_back((static_cast<uint64_t>(sum) ^ open) | WordAt(i));
    carry = sum >> 64;
  }
  return std::move(reached).Trimmed();
}

ManyPositions ManyPositions::FarBackward(const ManyPositions& characters, size_t limit) const {
  ManyPositions reached(end(), end());
  reached.words_.reserve(words_.size() + 1);
  for (uint64_t carry = 0; reached.base_ > base_ || (carry != 0 && reached.base_ > 0);) {
    const size_t i = --reached.base_;
    const uint64_t open = characters.WordFrom(i, limit);
    carry = reached.words_.emplace_back(SpreadDown(WordAt(i) | (carry & open), open)) << 63;
  }
  std::ranges::reverse(reached.words_);
  return std::move(reached).Trimmed();
}

}  // namespace threescore::regex
