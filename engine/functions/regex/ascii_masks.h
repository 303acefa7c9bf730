#pragma once

#include <cstdint>
#include <string_view>

namespace threescore::regex {

// Classifies the bytes of a vector's string with SIMD.
struct AsciiMasks {
  static AsciiMasks ForThisProcessor();

  bool (*is_ascii)(std::string_view text);
  // Writes a bit for each byte of an ASCII text: whether it is in a CharacterSet's ascii() table.
  void (*mark)(std::string_view text, const uint8_t* table, uint64_t* words);
};

}  // namespace threescore::regex
