// Integers with their most significant byte first, as in binary values and sort keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>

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

template <typename T>
T LoadBigEndian(const char* bytes) {
  std::make_unsigned_t<T> word;
  std::memcpy(&word, bytes, sizeof word);
  if constexpr (sizeof word == 2) word = __builtin_bswap16(word);
  if constexpr (sizeof word == 4) word = __builtin_bswap32(word);
  if constexpr (sizeof word == 8) word = __builtin_bswap64(word);
  return static_cast<T>(word);
}

}  // namespace threescore
