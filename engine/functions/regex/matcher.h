#pragma once

#include <memory>
#include <string_view>

#include "engine/functions/function.h"
#include "engine/functions/regex/syntax.h"

namespace threescore::regex {

// Finds matches and their groups as PostgreSQL does. README.md says how. For one thread.
class Matcher {
 public:
  explicit Matcher(const Syntax& syntax);
  ~Matcher();

  // These take a string of a vector.
  bool OccursIn(std::string_view text, const Environment& environment);
  // Begins a search after that many characters. Constraints still see those.
  void Start(std::string_view text, size_t skipped, const Environment& environment);
  // Finds the next match that does not overlap the last.
  bool Next(bool with_groups);
  // Of that match. Group 0 is all of it, and a group that took no part has null data.
  std::string_view group(size_t index) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace threescore::regex
