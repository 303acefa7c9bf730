#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/functions/regex/syntax.h"

namespace threescore::regex {

// A part of a text, in characters.
struct Stretch {
  static constexpr size_t kUnset = SIZE_MAX;
  size_t begin = kUnset, end = kUnset;
};

// A pattern that leaves no choice, such as `id=(\d+)&`: a row of greedy character classes, none of
// which could give a character to what follows. One walk along an ASCII text finds its match.
class Chain {
 public:
  static std::optional<Chain> Of(const Syntax& syntax);

  // Whether NextStart need not look at each character in turn.
  bool starts_quickly() const { return links_[lead_].kind != Link::Kind::kClass; }
  // The first place from `from` on where a match may start, or npos. Takes a string of a vector.
  size_t NextStart(std::string_view text, size_t from) const;
  // If there is a match at `start`, sets all groups.
  bool MatchesAt(std::string_view text, size_t start, std::span<Stretch> groups) const;

 private:
  struct Link {
    enum class Kind : uint8_t { kLiteral, kClass, kOpen, kClose, kTextStart, kTextEnd };

    Kind kind;
    std::string literal;
    std::array<bool, 128> starts_with{};  // For a class, its members.
    size_t min = 0, max = 0, group = 0;
  };

  bool Append(const Syntax& syntax, const Term& term);
  void AppendClass(const CharacterSet& set, size_t min, size_t max);
  bool LeavesNoChoice() const;

  std::vector<Link> links_;
  size_t lead_ = 0;  // The first link that is no parenthesis.
};

}  // namespace threescore::regex
