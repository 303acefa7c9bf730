#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace threescore {

// Looks for a needle, which is not empty, with SIMD: only where its first, middle and last bytes
// are all in place is the rest compared. Texts must be readable for kBufferSlackBytes past their
// end, as the strings of a vector are.
struct SubstringSearch {
  static SubstringSearch ForThisProcessor();

  // Where the needle first starts, or npos.
  size_t (*find)(std::string_view text, std::string_view needle);
  // Lists in order the places where it may start, and returns their number. `places` needs room
  // for one more than the text has bytes.
  size_t (*list_candidates)(std::string_view text, std::string_view needle, uint32_t* places);
  // Drops, in place, some of the rows that lack it, and returns how many are left.
  size_t (*sieve)(const std::string_view* texts, std::string_view needle, uint32_t* rows,
                  size_t count);
};

}  // namespace threescore
