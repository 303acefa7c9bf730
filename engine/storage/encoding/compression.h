// Bytes whose number the reader knows, compressed where that pays.
//
//   bytes := stored:varint byte*stored     As they are if `stored` is their number, else a zstd
//   frame.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "engine/base/serial.h"

namespace threescore {

// How hard the encoders work. A reader need not know.
enum class Compression : uint8_t {
  kLight,    // Only bit packing.
  kUsual,    // What clearly pays, on disk and in the time to read it.
  kArchive,  // All that saves a byte.
};

void CompressBytes(std::string_view bytes, Compression compression, ByteWriter& writer);
void DecompressBytes(ByteReader& reader, std::span<char> out);

}  // namespace threescore
