#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/functions/regex/ascii_masks.h"
#include "engine/functions/regex/matcher.h"
#include "engine/functions/regex/re2_program.h"
#include "engine/vector/substring_search.h"

namespace threescore::regex {

// A compiled pattern, for the strings of vectors. For one thread.
class Regex {
 public:
  Regex(std::string_view pattern, RegexOptions options);

  size_t groups() const { return syntax_.groups; }

  bool OccursIn(std::string_view text, const Environment& environment);
  // The matcher, at the first match after that many characters. Null if there is none.
  Matcher* Find(std::string_view text, size_t skipped, bool with_groups,
                const Environment& environment);

 private:
  bool MayOccurIn(std::string_view text) const {
    return needle_.empty() || search_.find(text, needle_) != std::string_view::npos;
  }

  Syntax syntax_;
  Matcher matcher_;
  std::string needle_;  // Bytes that every match has.
  std::optional<Re2Program> for_ascii_, for_unicode_;
  SubstringSearch search_ = SubstringSearch::ForThisProcessor();
  AsciiMasks masks_ = AsciiMasks::ForThisProcessor();
};

}  // namespace threescore::regex
