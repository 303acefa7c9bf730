#pragma once

#include <memory>
#include <string_view>

#include "engine/functions/regex/syntax.h"

namespace re2 {
class RE2;
}

namespace threescore::regex {

// Tells in linear time whether a text has a match.
class Re2Program {
 public:
  // A program for ASCII texts alone is much smaller, and knows word edges.
  Re2Program(const Syntax& syntax, bool ascii_only);
  ~Re2Program();

  // False if RE2 cannot express the pattern, or finds it too large.
  bool exists() const { return compiled_ != nullptr; }
  bool OccursIn(std::string_view text) const;

 private:
  std::unique_ptr<re2::RE2> compiled_;
};

}  // namespace threescore::regex
