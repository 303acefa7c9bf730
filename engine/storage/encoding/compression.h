// Bytes whose number the reader knows, compressed where that pays.
//
//   bytes := stored:varint byte*stored     As they are if `stored` is their number, else a zstd
//   frame.
#pragma once

#include <span>
#include <string_view>

#include "engine/base/serial.h"

namespace threescore {

void CompressBytes(std::string_view bytes, ByteWriter& writer);
void DecompressBytes(ByteReader& reader, std::span<char> out);

}  // namespace threescore
