#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/vector/vector.h"

namespace threescore {

// How the integer codes of several key columns share a few 32-bit words: each column takes just
// the bits that its range so far needs, and one more once it has had a NULL.
class KeyPacking {
 public:
  explicit KeyPacking(size_t columns) : columns_(columns) {}

  size_t words() const { return words_; }
  size_t bits() const { return bits_; }

  // Whether every row can be packed. Tightens bounds that are too loose to tell.
  bool Covers(std::span<Vector> codes) const;
  // A packing that covers these rows too. A range that grows at least doubles, so repacking is
  // rare.
  KeyPacking Widened(std::span<const Vector> codes) const;
  // One for a column's codes times `factor`, by which Repack multiplies them.
  KeyPacking Stretched(size_t column, uint64_t factor) const;

  // Word w of row i goes to out[w * rows + i]. Rows that are not covered get their byte in
  // `outside` set; it may be null if there are none.
  void Pack(std::span<const Vector> codes, size_t rows, uint32_t* out, uint8_t* outside) const;
  // For covered rows, if bits() is at most 8.
  void Pack(std::span<const Vector> codes, size_t rows, uint8_t* out) const;

  // Rewrites keys that `from` packed, each key's words side by side.
  std::vector<uint32_t> Repack(const KeyPacking& from, std::span<const uint32_t> keys) const;

 private:
  // Within one word; or, if over 32 bits, two whole words.
  struct BitField {
    uint32_t word = 0, shift = 0, bits = 0;

    uint64_t largest() const { return bits == 64 ? UINT64_MAX : (uint64_t{1} << bits) - 1; }
    uint64_t Get(const uint32_t* key) const;
    void Set(uint32_t* key, uint64_t value) const;
  };
  struct PackedColumn {
    bool Covers(IntRange range) const;
    void SetRange(IntRange range);

    bool has_range = false;
    int64_t base = 0;      // The field holds code - base, or 0 for NULL.
    uint64_t stretch = 1;  // The product of all factors so far.
    BitField value, null;
  };

  explicit KeyPacking(std::vector<PackedColumn> columns);
  void Place(BitField& field);
  template <typename Word>
  void PackWords(std::span<const Vector> codes, size_t rows, Word* out) const;

  std::vector<PackedColumn> columns_;
  size_t words_ = 1;
  size_t bits_ = 0;
  uint32_t last_word_bits_ = 0;
};

}  // namespace threescore
