#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

struct roaring_bitmap_s;

namespace threescore {

class ByteReader;
class ByteWriter;

// Some rows of one file, by their numbers in it, as a Roaring bitmap. Immutable, thread safe, and
// copies share their memory. Its bytes are a count and then Roaring's portable format.
class RowSet {
 public:
  class Builder {
   public:
    Builder();
    // In any order, and perhaps repeated.
    void Add(std::span<const uint32_t> rows);
    RowSet Finish() &&;

   private:
    std::shared_ptr<roaring_bitmap_s> bitmap_;
  };

  RowSet() : RowSet(Builder().Finish()) {}
  // The rows from 0 to `count` - 1.
  static RowSet First(uint64_t count);

  uint64_t size() const { return size_; }
  bool Intersects(const RowSet& other) const;
  RowSet Union(const RowSet& other) const;
  RowSet Without(const RowSet& other) const;
  // In ascending order.
  std::vector<uint32_t> List() const;

  // How many of the `rows` rows from `first` on it holds.
  uint64_t CountIn(uint32_t first, size_t rows) const;
  // Sets `mask[i]` to 0 if it holds row `first + i`, and otherwise to 1. The first call makes a
  // plain bitmap for the later ones.
  void MaskOut(uint32_t first, std::span<uint8_t> mask) const;

  void Serialize(ByteWriter& writer) const;
  // Throws XX001.
  static RowSet Deserialize(ByteReader& reader);

 private:
  struct PlainBits;

  explicit RowSet(std::shared_ptr<roaring_bitmap_s> bitmap);

  std::shared_ptr<const roaring_bitmap_s> bitmap_;
  std::shared_ptr<PlainBits> plain_;
  uint64_t size_;
};

}  // namespace threescore
