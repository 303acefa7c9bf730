#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/vector/substring_search.h"
#include "engine/vector/vector.h"

namespace threescore {

// A LIKE pattern with backslash as its escape, cut at each % into segments. Since a segment has a
// fixed number of characters, taking the first match of each never needs backtracking.
class LikePattern {
 public:
  explicit LikePattern(std::string_view pattern);

  const std::string& source() const { return source_; }

  // `text` is a string of a vector. If the pattern ends in a lone escape, throws 22025 for a text
  // that matches up to there and goes on.
  bool Matches(std::string_view text) const;

  // Writes 0 or 1 for each row of a plain vector, but for those of `nulls`, which may be null.
  void MatchAll(const Vector& texts, const uint8_t* nulls, uint8_t* out);

 private:
  struct Segment {
    std::string bytes;  // With a zero byte, which no text has, for each _.
    bool has_wildcard = false;
  };

  static bool RemovePrefix(const Segment& segment, std::string_view& text);
  static bool RemoveSuffix(const Segment& segment, std::string_view& text);
  bool RemoveThrough(const Segment& segment, std::string_view& text) const;
  bool MatchesSegments(std::string_view text) const;
  void SortNeedles(std::string_view sample, uint32_t* places);
  void SearchBuffer(std::span<const std::string_view> texts, uint8_t* out);
  void Verify(const std::string_view* texts, std::span<uint32_t> rows, size_t first_needle,
              uint8_t* out) const;

  std::string source_;
  // The first is anchored at the start and the last at the end. Either may be empty.
  std::vector<Segment> segments_;
  bool ends_in_escape_ = false;
  std::vector<std::string> needles_;  // The literal parts of the segments that are not anchored.
  bool needles_sorted_ = false;
  SubstringSearch search_ = SubstringSearch::ForThisProcessor();
};

}  // namespace threescore
