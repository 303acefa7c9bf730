#include "engine/storage/row_set.h"

#include <roaring/roaring.h>

#include <algorithm>
#include <array>

#include "engine/base/serial.h"

namespace threescore {
namespace {

std::shared_ptr<roaring_bitmap_t> Own(roaring_bitmap_t* bitmap) {
  if (bitmap == nullptr) throw std::bad_alloc();
  return {bitmap, roaring_bitmap_free};
}

}  // namespace

RowSet::Builder::Builder() : bitmap_(Own(roaring_bitmap_create())) {}

void RowSet::Builder::Add(std::span<const uint32_t> rows) {
  roaring_bitmap_add_many(bitmap_.get(), rows.size(), rows.data());
}

RowSet RowSet::Builder::Finish() && { return RowSet(std::move(bitmap_)); }

RowSet::RowSet(std::shared_ptr<roaring_bitmap_t> bitmap)
    : size_(roaring_bitmap_get_cardinality(bitmap.get())) {
  roaring_bitmap_run_optimize(bitmap.get());
  bitmap_ = std::move(bitmap);
}

bool RowSet::Intersects(const RowSet& other) const {
  return roaring_bitmap_and_cardinality(bitmap_.get(), other.bitmap_.get()) > 0;
}

RowSet RowSet::Union(const RowSet& other) const {
  if (size_ == 0) return other;
  return RowSet(Own(roaring_bitmap_or(bitmap_.get(), other.bitmap_.get())));
}

uint64_t RowSet::CountIn(uint32_t first, size_t rows) const {
  return roaring_bitmap_range_cardinality(bitmap_.get(), first, first + rows);
}

void RowSet::MaskOut(uint32_t first, std::span<uint8_t> mask) const {
  std::ranges::fill(mask, 1);
  roaring_uint32_iterator_t iterator;
  roaring_init_iterator(bitmap_.get(), &iterator);
  roaring_move_uint32_iterator_equalorlarger(&iterator, first);
  std::array<uint32_t, 512> rows;
  for (uint64_t left = CountIn(first, mask.size()); left > 0;) {
    const uint32_t read =
        roaring_read_uint32_iterator(&iterator, rows.data(), std::min(left, rows.size()));
    for (const uint32_t row : std::span(rows).first(read)) mask[row - first] = 0;
    left -= read;
  }
}

void RowSet::Serialize(ByteWriter& writer) const {
  std::string bytes(roaring_bitmap_portable_size_in_bytes(bitmap_.get()), '\0');
  roaring_bitmap_portable_serialize(bitmap_.get(), bytes.data());
  writer.Write(bytes);
}

RowSet RowSet::Deserialize(ByteReader& reader) {
  const auto bytes = reader.Read<std::string_view>();
  roaring_bitmap_t* bitmap = roaring_bitmap_portable_deserialize_safe(bytes.data(), bytes.size());
  if (bitmap == nullptr) ByteReader::ThrowMalformed();
  return RowSet(Own(bitmap));
}

}  // namespace threescore
