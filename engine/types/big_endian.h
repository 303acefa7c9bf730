// Integers with their most significant byte first, as in binary values and sort keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace threescore {

// Writes the low `bytes` bytes of `integer`, and returns their end.
inline char* WriteBigEndian(uint64_t integer, size_t bytes, char* out) {
  while (bytes-- > 0) *out++ = static_cast<char>(integer >> 8 * bytes);
  return out;
}

template <typename T>
void AppendBigEndian(T integer, std::string& out) {
  char bytes[sizeof(T)];
  out.append(bytes, WriteBigEndian(integer, sizeof(T), bytes));
}

}  // namespace threescore
