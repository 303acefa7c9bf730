// Quick steps on the strings of a vector, which may be read for kBufferSlackBytes past their end.
#pragma once

#include <cstring>
#include <string_view>

#include "engine/types/utf8.h"
#include "engine/vector/string_builder.h"
#include "engine/vector/substring_search.h"

namespace threescore {

// Steps of one size spare short strings a branch on their length.
inline constexpr size_t kStringStepBytes = 32;

// True only if the first `bytes` are ASCII. It may be false because of the bytes that follow.
inline bool StartsAsAscii(std::string_view text, size_t bytes) {
  uint64_t seen = 0;
  for (size_t at = 0; at < bytes; at += kStringStepBytes) {
    uint64_t words[kStringStepBytes / 8];
    std::memcpy(words, text.data() + at, sizeof words);
    for (const uint64_t word : words) seen |= word;
  }
  return (seen & 0x8080808080808080) == 0;
}

inline size_t QuickLength(std::string_view text) {
  return StartsAsAscii(text, text.size()) ? text.size() : CountCharacters(text);
}

inline std::string_view QuickPrefix(std::string_view text, size_t characters) {
  const std::string_view bytes = text.substr(0, characters);
  return StartsAsAscii(text, bytes.size()) ? bytes : FirstCharacters(text, characters);
}

// Also overwrites bytes past the end that it returns.
inline char* QuickCopy(std::string_view text, char* out) {
  constexpr size_t kShort = 2 * kStringStepBytes;
  if (text.size() <= kShort) {
    std::memcpy(out, text.data(), kShort);
  } else {
    std::memcpy(out, text.data(), text.size());
  }
  return out + text.size();
}

inline void QuickAppend(std::string_view text, StringBuilder& out) {
  if (!text.empty()) out.Commit(QuickCopy(text, out.Reserve(text.size())));
}

// Where `needle` first starts, or npos.
inline size_t QuickFind(std::string_view text, std::string_view needle) {
  static const SubstringSearch kSearch = SubstringSearch::ForThisProcessor();
  return needle.size() <= 1 ? text.find(needle) : kSearch.find(text, needle);
}

}  // namespace threescore
