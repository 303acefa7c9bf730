// Sets of positions in a text, as bits. Position i lies before character i, so the same type also
// holds the characters that belong to a class. The two classes have the same operations.
#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include "engine/types/type.h"

namespace threescore::regex {

// Spreads each bit of `bits` downwards over the bits of `open`.
template <typename Word>
Word SpreadDown(Word bits, Word open) {
  for (unsigned step = 1; step < 8 * sizeof(Word); step *= 2) {
    bits |= open & bits >> step;
    open &= open >> step;
  }
  return bits;
}

// For a text with fewer characters than a Word has bits.
template <typename Word>
class FewPositions {
 public:
  static constexpr size_t kCapacity = 8 * sizeof(Word);

  FewPositions() = default;
  static FewPositions Only(size_t position) { return Word{1} << position; }
  static FewPositions Between(size_t first, size_t last) {
    return (Word{2} << last) - (Word{1} << first);
  }
  // fill(words) sets the bits in a span of zeroed 64-bit words.
  template <typename Fill>
  static FewPositions Make(size_t /*count*/, const Fill& fill) {
    uint64_t words[2] = {};
    fill(std::span(words, kCapacity / 64));
    return static_cast<Word>(UInt128{words[1]} << 64 | words[0]);
  }

  bool empty() const { return bits_ == 0; }
  bool Contains(size_t position) const { return (bits_ >> position & 1) != 0; }
  // These require that there is one.
  size_t First() const { return std::countr_zero(bits_); }
  size_t Last() const { return kCapacity - 1 - std::countl_zero(bits_); }
  size_t FirstFrom(size_t position) const { return position + std::countr_zero(bits_ >> position); }

  FewPositions operator&(FewPositions other) const { return bits_ & other.bits_; }
  FewPositions Without(FewPositions other) const { return bits_ & ~other.bits_; }
  void operator|=(FewPositions other) { bits_ |= other.bits_; }

  // Over one of `characters`, or any number, as far as `limit`.
  FewPositions Forward(FewPositions characters, size_t limit) const {
    return (bits_ & Below(characters, limit)) << 1;
  }
  FewPositions Backward(FewPositions characters, size_t limit) const {
    return bits_ >> 1 & From(characters, limit);
  }
  FewPositions FarForward(FewPositions characters, size_t limit) const {
    const Word open = Below(characters, limit);
    return (((bits_ & open) + open) ^ open) | bits_;  // The carry runs through them.
  }
  FewPositions FarBackward(FewPositions characters, size_t limit) const {
    return SpreadDown(bits_, From(characters, limit));
  }

 private:
  FewPositions(Word bits) : bits_(bits) {}  // NOLINT: implicit by design.
  static Word Below(FewPositions set, size_t end) { return set.bits_ & ((Word{1} << end) - 1); }
  static Word From(FewPositions set, size_t start) { return set.bits_ & ~Word{0} << start; }

  Word bits_ = 0;
};

// For any text. Holds only the words from the first position to the last, so work on one match
// does not depend on the length of the text.
class ManyPositions {
 public:
  ManyPositions() = default;
  static ManyPositions Only(size_t position) { return Between(position, position); }
  static ManyPositions Between(size_t first, size_t last);
  template <typename Fill>
  static ManyPositions Make(size_t count, const Fill& fill) {
    ManyPositions set(0, count / 64 + 1);
    fill(std::span(set.words_));
    return std::move(set).Trimmed();
  }

  bool empty() const { return words_.empty(); }
  bool Contains(size_t position) const { return (WordAt(position / 64) >> position % 64 & 1) != 0; }
  size_t First() const { return 64 * base_ + std::countr_zero(words_.front()); }
  size_t Last() const { return 64 * end() - 1 - std::countl_zero(words_.back()); }
  size_t FirstFrom(size_t position) const;

  ManyPositions operator&(const ManyPositions& other) const;
  ManyPositions Without(const ManyPositions& other) const;
  void operator|=(const ManyPositions& other);

  ManyPositions Forward(const ManyPositions& characters, size_t limit) const;
  ManyPositions Backward(const ManyPositions& characters, size_t limit) const;
  ManyPositions FarForward(const ManyPositions& characters, size_t limit) const;
  ManyPositions FarBackward(const ManyPositions& characters, size_t limit) const;

 private:
  ManyPositions(size_t base, size_t end) : base_(base), words_(end - base) {}
  // The words from `base` to `end`, which word(index) gives in that order.
  template <typename Compute>
  static ManyPositions Of(size_t base, size_t end, const Compute& word);

  size_t end() const { return base_ + words_.size(); }
  uint64_t WordAt(size_t index) const {
    return index - base_ < words_.size() ? words_[index - base_] : 0;
  }
  uint64_t WordBelow(size_t index, size_t limit) const;
  uint64_t WordFrom(size_t index, size_t limit) const;
  ManyPositions Trimmed() &&;

  size_t base_ = 0;
  absl::InlinedVector<uint64_t, 8> words_;
};

}  // namespace threescore::regex
