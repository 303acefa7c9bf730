// Pieces of the wire protocol's binary forms that loops over vectors use too.
//
//   integers, dates, times   big endian, of pg_type's length
//   floats                   their IEEE bits, likewise
//   interval                 int64 microseconds, int32 days, int32 months
//   strings, bytea, uuid     their bytes
//   numeric                  int16 each: count, weight, sign, scale, then `count` digits of base
//                            10000, of which the first stands for 10000^weight
//   array                    int32 each: dimensions, has NULLs, element oid; then each dimension's
//                            length and lower bound; then the items
//   record                   int32 count, then for each field its int32 oid and the item
//   item                     int32 length, or -1 for NULL, then the bytes
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <string>
#include "engine/types/array_shape.h"
#include "engine/types/type.h"

namespace threescore {

inline uint64_t FloatBits(TypeId type, double real) {
  return type == TypeId::kFloat4 ? std::bit_cast<uint32_t>(static_cast<float>(real))
                                 : std::bit_cast<uint64_t>(real);
}

// Writes the numeric unscaled / 10^scale, in at most kMaxWrittenBytes, and returns the end.
// Requires scale <= kMaxFastDigits.
char* WriteBinaryDecimal(Int128 unscaled, int scale, char* out);

// What comes before an array's items.
void AppendArrayHeader(const Type& element, const ArrayShape& shape, bool has_nulls,
                       std::string& out);

}  // namespace threescore
