// After the sign, a number other than zero has its exponent and its significant digits.
#include "engine/types/decimal_key.h"

#include <algorithm>

#include "engine/types/big_endian.h"
#include "engine/types/scan.h"

namespace threescore {

void AppendDecimalKey(std::string_view text, std::string& key) {
  const bool negative = TakeSign(text);
  const auto is_significant = [](char c) { return c > '0'; };
  const char* const first = std::ranges::find_if(text, is_significant);
  key += first == text.end() ? '\2' : negative ? '\1' : '\3';
  if (first == text.end()) return;
  const char* const end = std::find_if(text.rbegin(), text.rend(), is_significant).base();
  const char* const point = std::ranges::find(text, '.');
  const size_t start = key.size();
  AppendBigEndian(static_cast<int32_t>(point - first + (first > point ? 1 : 0)) ^ INT32_MIN, key);
  std::remove_copy(first, end, std::back_inserter(key), '.');
  key += '\0';
  for (size_t i = start; negative && i < key.size(); ++i) key[i] = static_cast<char>(~key[i]);
}

}  // namespace threescore
