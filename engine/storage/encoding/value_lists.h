// Stores a column by another of its file that all but decides it, as a product does its price. For
// each value of that key the file lists the values that go with it, and the blocks hold each row's
// rank in its list. For `ints` see integers.h, and for `vector` vector_codec.h.
//
//   lists := least_key:signed count:varint lengths:ints(count) vector(their sum)
//
// The last list is that of the rows whose key is NULL. A block of ranks is a vector of the column's
// type, and has its NULLs and display scales.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "engine/storage/encoding/vector_codec.h"

namespace threescore {

// For each of a file's columns, the one that promises to save it `least_bits` a row as its key, if
// any does. No key has a key itself. plain_bits(column) says what a row takes without one.
std::vector<std::optional<size_t>> ChooseKeys(std::span<const Vector> columns, double least_bits,
                                              const std::function<double(size_t)>& plain_bits);

class ValueLists {
 public:
  struct Ranked;
  // Requires a pair that ChooseKeys() gave. Nullopt if the lists would be too long.
  static std::optional<Ranked> Rank(const Vector& values, const Vector& keys);

  void Encode(const Type& type, Compression compression, ByteWriter& writer) const;
  // Both throw XX001.
  static ValueLists Decode(const Type& type, const SharedDictionary& shared, ByteReader& reader);
  // Gives narrow integers with exact bounds, or codes.
  Vector ValuesOf(const Vector& ranks, const Vector& keys) const;

  size_t MemoryBytes() const;

 private:
  int64_t least_key_ = 0;
  std::vector<uint32_t> starts_;  // In `values_`, of each list and of what would follow the last.
  Vector values_;
};

struct ValueLists::Ranked {
  ValueLists lists;
  Vector ranks;
};

}  // namespace threescore
