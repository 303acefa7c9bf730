#include "engine/execution/keys/key_packing.h"

#include <algorithm>
#include <bit>

#include "engine/execution/keys/cancellable_ranges.h"
#include "engine/execution/keys/tag_table.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// ORs into `out` the bits of code - base that `mask` picks, moved up by `shift`.
template <typename Word>
void PackLowBits(const Vector& codes, uint64_t base, Word mask, uint32_t shift, Word* out) {
  VisitInteger(codes.layout, [&]<typename T>(T) {
    ForEachRow(codes.size, [=, in = codes.values<T>(), low = static_cast<Word>(base)](size_t i) {
      out[i] |= static_cast<Word>((static_cast<Word>(static_cast<Word>(in[i]) - low) & mask)
                                  << (shift & 31));
    });
  });
}

void PackHighBits(const Vector& codes, uint64_t base, uint32_t* out) {
  const Vector wide = ConvertWidth(codes, Layout::kInt64);
  ForEachRow(codes.size,
             [=, in = wide.values<uint64_t>()](size_t i) { out[i] = (in[i] - base) >> 32; });
}

template <typename Word>
void ClearNullRows(const uint8_t* nulls, size_t rows, Word bits, Word* out) {
  ForEachRow(rows, [=](size_t i) {
    out[i] &= nulls[i] != 0 ? static_cast<Word>(~bits) : static_cast<Word>(~0U);
  });
}

void MarkOutside(const Vector& codes, IntRange range, uint8_t* outside) {
  const IntRange possible = LayoutRange(codes.layout);
  if (range.min > possible.max || range.max < possible.min) range = {1, 0};
  VisitInteger(codes.layout, [&]<typename T>(T) {
    const auto low = static_cast<T>(std::max(range.min, possible.min));
    const auto high = static_cast<T>(std::min(range.max, possible.max));
    const T* in = codes.values<T>();
    const auto beyond = [=](size_t i) {
      return static_cast<int>(in[i] < low) | static_cast<int>(in[i] > high);
    };
    if (const uint8_t* nulls = codes.nulls.get()) {
      ForEachRow(codes.size, [=](size_t i) { outside[i] |= beyond(i) & ~nulls[i]; });
    } else {
      ForEachRow(codes.size, [=](size_t i) { outside[i] |= beyond(i); });
    }
  });
}

IntRange RangeFrom(int64_t base, uint64_t largest) {
  return {base, static_cast<int64_t>(std::min<Int128>(Int128{base} + largest, INT64_MAX))};
}

}  // namespace

uint64_t KeyPacking::BitField::Get(const uint32_t* key) const {
  if (bits > 32) return key[word] | uint64_t{key[word + 1]} << 32;
  return key[word] >> shift & largest();
}

void KeyPacking::BitField::Set(uint32_t* key, uint64_t value) const {
  key[word] |= static_cast<uint32_t>(value) << shift;
  if (bits > 32) key[word + 1] = value >> 32;
}

bool KeyPacking::PackedColumn::Covers(IntRange range) const {
  return has_range && range.min >= base && range.max <= RangeFrom(base, value.largest()).max;
}

bool KeyPacking::Covers(std::span<Vector> codes) const {
  bool covers = true;
  for (size_t i = 0; i < codes.size(); ++i) {
    const PackedColumn& column = columns_[i];
    if (codes[i].nulls && column.null.bits == 0) covers = false;
    if (column.Covers(codes[i].bounds)) continue;
    codes[i].bounds = ExactBounds(codes[i]);
    if (!column.Covers(codes[i].bounds)) covers = false;
  }
  return covers;
}

void KeyPacking::PackedColumn::SetRange(IntRange range) {
  const uint64_t span = static_cast<uint64_t>(range.max) - static_cast<uint64_t>(range.min);
  value.bits = std::bit_width(span);
  const Int128 centred = Int128{range.min} - (value.largest() - span) / 2;
  base = static_cast<int64_t>(std::max<Int128>(centred, range.min >= 0 ? 0 : INT64_MIN));
  if (value.bits == 64) base = INT64_MIN;
  has_range = true;
}

KeyPacking::KeyPacking(std::vector<PackedColumn> columns) : columns_(std::move(columns)) {
  // The first column takes the highest bits, so that rows in key order give ascending words.
  for (auto column = columns_.rbegin(); column != columns_.rend(); ++column) {
    Place(column->value);
    Place(column->null);
  }
}

KeyPacking KeyPacking::Widened(std::span<const Vector> codes) const {
  std::vector<PackedColumn> columns = columns_;
  for (size_t i = 0; i < codes.size(); ++i) {
    PackedColumn& column = columns[i];
    if (codes[i].nulls) column.null.bits = 1;
    IntRange range = codes[i].bounds;
    if (column.Covers(range)) continue;
    if (column.has_range) {
      // Batches since the last widening may have used any of the range.
      const IntRange old = RangeFrom(column.base, column.value.largest());
      range = {std::min(range.min, old.min), std::max(range.max, old.max)};
    }
    column.SetRange(range);
  }
  return KeyPacking(std::move(columns));
}

KeyPacking KeyPacking::Stretched(size_t column, uint64_t factor) const {
  const auto stretch = [&](int64_t code) {
    return static_cast<int64_t>(std::clamp<Int128>(Int128{code} * factor, INT64_MIN, INT64_MAX));
  };
  std::vector<PackedColumn> columns = columns_;
  PackedColumn& stretched = columns[column];
  const IntRange old = RangeFrom(stretched.base, stretched.value.largest());
  stretched.SetRange({stretch(old.min), stretch(old.max)});
  stretched.stretch *= factor;
  return KeyPacking(std::move(columns));
}

void KeyPacking::Place(BitField& field) {
  bits_ += field.bits;
  if (field.bits == 0) {
    field = {};
    return;
  }
  if (last_word_bits_ > 0 && last_word_bits_ + field.bits > 32) {
    ++words_;
    last_word_bits_ = 0;
  }
  field.word = words_ - 1;
  field.shift = last_word_bits_;
  if (field.bits > 32) ++words_;
  last_word_bits_ = std::min<uint32_t>(32, last_word_bits_ + field.bits);
}

template <typename Word>
void KeyPacking::PackWords(std::span<const Vector> codes, size_t rows, Word* out) const {
  std::fill_n(out, rows * words_, 0);
  for (size_t i = 0; i < codes.size(); ++i) {
    const PackedColumn& column = columns_[i];
    const BitField& field = column.value;
    const uint8_t* nulls = codes[i].nulls.get();
    Word* word = out + field.word * rows;
    const auto mask = static_cast<Word>(field.largest());
    PackLowBits(codes[i], column.base, mask, field.shift, word);
    if constexpr (sizeof(Word) == 4) {
      if (field.bits > 32) PackHighBits(codes[i], column.base, word + rows);
    }
    if (nulls == nullptr || column.null.bits == 0) continue;
    ClearNullRows(nulls, rows, static_cast<Word>(mask << field.shift), word);
    if (field.bits > 32) ClearNullRows(nulls, rows, mask, word + rows);
    ForEachRow(rows,
               [=, flags = out + column.null.word * rows, shift = column.null.shift](size_t row) {
                 flags[row] |= static_cast<Word>(Word{nulls[row]} << shift);
               });
  }
}

void KeyPacking::Pack(std::span<const Vector> codes, size_t rows, uint8_t* out) const {
  PackWords(codes, rows, out);
}

void KeyPacking::Pack(std::span<const Vector> codes, size_t rows, uint32_t* out,
                      uint8_t* outside) const {
  PackWords(codes, rows, out);
  if (outside == nullptr) return;
  for (size_t i = 0; i < codes.size(); ++i) {
    const PackedColumn& column = columns_[i];
    if (!column.Covers(codes[i].bounds)) {
      MarkOutside(codes[i], RangeFrom(column.base, column.value.largest()), outside);
    }
    if (codes[i].nulls && column.null.bits == 0) {
      ForEachRow(rows,
                 [=, nulls = codes[i].nulls.get()](size_t row) { outside[row] |= nulls[row]; });
    }
  }
}

std::vector<uint32_t> KeyPacking::Repack(const KeyPacking& from,
                                         std::span<const uint32_t> keys) const {
  const size_t count = keys.size() / from.words_;
  std::vector<uint32_t> repacked(count * words_);
  for (size_t c = 0; c < columns_.size(); ++c) {
    const PackedColumn before = from.columns_[c];
    const PackedColumn after = columns_[c];
    const uint64_t factor = after.stretch / before.stretch;
    const uint64_t rebase = before.base * factor - after.base;
    InCancellableRanges(count, [&, before, after](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        const uint32_t* in = &keys[i * from.words_];
        if (before.null.Get(in) != 0) {
          after.null.Set(&repacked[i * words_], 1);
        } else {
          after.value.Set(&repacked[i * words_], before.value.Get(in) * factor + rebase);
        }
      }
    });
  }
  return repacked;
}

}  // namespace threescore
