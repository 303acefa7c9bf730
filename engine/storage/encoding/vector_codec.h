// A vector of a type and size that the reader knows. For `ints` see integers.h, for `floats`
// floats.h, and for `bytes` compression.h.
//
//   vector(n)  := 0 values(n) | 1 nulls:ints(n) values(n)
//   values(n)  := ints(n)                                            integer types
//               | floats(n)
//               | strings(n)
//               | microseconds:ints(n) days:ints(n) months:ints(n)   interval
//               | lengths:ints(n) vector(their sum)                  array
//               | numerics(n)
//   strings(n) := 0 plain(n)
//               | 1 size:varint plain(size) codes:ints(n)            its own dictionary
//               | 2 codes:ints(n)                                    the column's dictionary
//               | 3 size:varint plain(size) is_first:ints(n) codes:ints(n - size)
//                                                                    a first row takes the next
//                                                                    entry
//   plain(n)   := lengths:ints(n) bytes
//   numerics(n):= 0 scales(n) ints(n)
//               | 1 scales(n) low:ints(n) high:ints(n)               128 bits
//               | 2 plain(n)                                         Numeric::Encode()
//   scales(n)  := scale:varint (0 | 1 display_scales:ints(n))
//
// A NULL's slot repeats a neighbour or is empty, so that it costs little and widens no bounds.
#pragma once

#include <memory>

#include "engine/base/serial.h"
#include "engine/storage/encoding/compression.h"
#include "engine/vector/vector.h"

namespace threescore {

// The dictionary that all blocks of a column share, or null.
using SharedDictionary = std::shared_ptr<const Vector>;

// Takes a vector of any form. Only codes into `shared` are stored as they are.
void EncodeVector(const Type& type, const Vector& vector, const SharedDictionary& shared,
                  ByteWriter& writer, Compression compression = Compression::kUsual);
// Gives narrow integers with exact bounds, codes, or contiguous strings. Throws XX001.
Vector DecodeVector(const Type& type, size_t rows, const SharedDictionary& shared,
                    ByteReader& reader);

// size:varint plain(size)
void EncodeDictionary(const Vector& entries, ByteWriter& writer, Compression compression);
SharedDictionary DecodeDictionary(size_t most_entries, ByteReader& reader);

}  // namespace threescore
