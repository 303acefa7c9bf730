// A sequence of 64-bit integers whose count the reader knows. Every other encoding is made of
// these. Arithmetic wraps; `signed` is a zigzag varint.
//
//   ints(0) := nothing
//   ints(n) := 0 value:signed                                    constant
//            | 1 signed*n                                        listed, each less the one before
//            | 2 frame packed                                    bit_packing.h
//            | 3 frame bytes*ceil(bits / 8)                      byte planes, lowest first;
//            compression.h | 4 first:signed ints(n - 1)                        deltas | 5
//            runs:varint values:ints(runs) lengths:ints(runs) | 6 size:varint entries:ints(size)
//            codes:ints(n)    dictionary
//            | 7 size:varint rows:ints(size) outliers:ints(size) ints(n)    patched at those rows
//   frame   := base:signed step:varint bits:varint               value = base + step * stored
//
// So 100, 100, ... 200, 200, ... 300, 300, ... is runs, whose values are deltas, which are
// constant.
#pragma once

#include <cstdint>
#include <span>

#include "engine/base/memory.h"
#include "engine/base/serial.h"
#include "engine/storage/encoding/compression.h"

namespace threescore {

// Room for integers, with the slack that the loops below run into.
class IntegerBuffer {
 public:
  explicit IntegerBuffer(size_t size) : values_(AllocateArray<int64_t>(size)), size_(size) {}

  size_t size() const { return size_; }
  int64_t* data() const { return values_.get(); }
  int64_t* begin() const { return data(); }
  int64_t* end() const { return data() + size_; }
  int64_t& operator[](size_t index) const { return data()[index]; }
  const std::shared_ptr<int64_t>& shared() const { return values_; }

 private:
  std::shared_ptr<int64_t> values_;
  size_t size_;
};

void EncodeIntegers(std::span<const int64_t> values, ByteWriter& writer,
                    Compression compression = Compression::kUsual);
IntegerBuffer DecodeIntegers(ByteReader& reader, size_t count);
// A quicker way for masks. Null, with nothing read, if they have another scheme.
std::shared_ptr<int8_t> DecodeRunsOfBytes(ByteReader& reader, size_t count);

}  // namespace threescore
