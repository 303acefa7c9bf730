#include "engine/storage/row_set.h"

#include <roaring/roaring.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <vector>

#include "engine/base/serial.h"

namespace threescore {
namespace {

std::shared_ptr<roaring_bitmap_t> Own(roaring_bitmap_t* bitmap) {
  if (bitmap == nullptr) throw std::bad_alloc();
  return {bitmap, roaring_bitmap_free};
}

// For each byte, eight bytes: 0 where it has a 1, and 1 where it has a 0.
constexpr auto kInverseMasks = [] {
  std::array<std::array<uint8_t, 8>, 256> masks{};
  for (size_t byte = 0; byte < masks.size(); ++byte) {
    for (size_t bit = 0; bit < 8; ++bit) masks[byte][bit] = ~byte >> bit & 1;
  }
  return masks;
}();

}  // namespace

struct RowSet::PlainBits {
  std::once_flag made;
  std::vector<uint8_t> bytes;  // Up to the last row, lowest bit first.
};

RowSet::Builder::Builder() : bitmap_(Own(roaring_bitmap_create())) {}

void RowSet::Builder::Add(std::span<const uint32_t> rows) {
  roaring_bitmap_add_many(bitmap_.get(), rows.size(), rows.data());
}

RowSet RowSet::Builder::Finish() && { return RowSet(std::move(bitmap_)); }

RowSet::RowSet(std::shared_ptr<roaring_bitmap_t> bitmap)
    : plain_(std::make_shared<PlainBits>()), size_(roaring_bitmap_get_cardinality(bitmap.get())) {
  roaring_bitmap_run_optimize(bitmap.get());
  bitmap_ = std::move(bitmap);
}

RowSet RowSet::First(uint64_t count) {
  return count == 0 ? RowSet() : RowSet(Own(roaring_bitmap_from_range(0, count, 1)));
}

bool RowSet::Intersects(const RowSet& other) const {
  return roaring_bitmap_and_cardinality(bitmap_.get(), other.bitmap_.get()) > 0;
}

RowSet RowSet::Union(const RowSet& other) const {
  if (size_ == 0) return other;
  return RowSet(Own(roaring_bitmap_or(bitmap_.get(), other.bitmap_.get())));
}

RowSet RowSet::Without(const RowSet& other) const {
  return RowSet(Own(roaring_bitmap_andnot(bitmap_.get(), other.bitmap_.get())));
}

std::vector<uint32_t> RowSet::List() const {
  std::vector<uint32_t> rows(size_);
  roaring_bitmap_to_uint32_array(bitmap_.get(), rows.data());
  return rows;
}

uint64_t RowSet::CountIn(uint32_t first, size_t rows) const {
  return roaring_bitmap_range_cardinality(bitmap_.get(), first, first + rows);
}

void RowSet::MaskOut(uint32_t first, std::span<uint8_t> mask) const {
  std::vector<uint8_t>& bytes = plain_->bytes;
  std::call_once(plain_->made, [&] {
    bytes.resize(roaring_bitmap_maximum(bitmap_.get()) / 8 + 1);
    const auto set = [](uint32_t row, void* bits) {
      static_cast<uint8_t*>(bits)[row / 8] |= 1U << row % 8;
      return true;
    };
    roaring_iterate(bitmap_.get(), set, bytes.data());
  });
  const std::span<const uint8_t> bits = bytes;
  const auto byte_at = [bits](size_t index) { return index < bits.size() ? bits[index] : 0; };
  size_t i = 0;
  for (size_t byte = first / 8; i + 8 <= mask.size(); i += 8, ++byte) {
    const uint8_t eight = (byte_at(byte) | byte_at(byte + 1) << 8) >> first % 8;
    std::memcpy(&mask[i], kInverseMasks[eight].data(), 8);
  }
  for (; i < mask.size(); ++i) mask[i] = kInverseMasks[byte_at((first + i) / 8)][(first + i) % 8];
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
