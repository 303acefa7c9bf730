// SIMILAR TO, whose patterns are rewritten as regular expressions.
#include <algorithm>
#include <utility>

#include "engine/functions/like_operators.h"
#include "engine/functions/rowwise.h"
#include "engine/types/utf8.h"

namespace threescore {
namespace {

using Text = std::string_view;

// Follows a bracket expression, in which a ] is plain at the start, and [:class:] nests.
class BracketTracker {
 public:
  bool inside() const { return depth_ > 0; }

  void Pass(Text character) {
    if (depth_ == 0 && character != "[") return;
    if (character == "^" && std::exchange(may_negate_, false)) return;
    may_negate_ = depth_ == 0;
    depth_ += (character == "[") - (character == "]" && !at_start_);
    at_start_ = may_negate_;
  }

 private:
  int depth_ = 0;
  bool at_start_ = false, may_negate_ = false;
};

// An escaped double quote divides the pattern. The middle part is what substring() gives, and the
// first takes as little as it can.
std::string SimilarToRegex(Text pattern, Text escape) {
  constexpr Text kDividers[] = {"){1,1}?(", "){1,1}(?:"};
  constexpr std::pair<Text, Text> kRewrites[] = {{"%", ".*"},   {"_", "."},   {"(", "(?:"},
                                                 {".", "\\."},  {"^", "\\^"}, {"$", "\\$"},
                                                 {"\\", "\\\\"}};
  RequireEscapeCharacter(escape);
  std::string regex = "^(?:";
  BracketTracker brackets;
  size_t dividers = 0;
  for (bool escaped = false; !pattern.empty();) {
    Text character = FirstCharacters(pattern, 1);
    pattern.remove_prefix(character.size());
    if (std::exchange(escaped, !escaped && character == escape)) {
      const bool divides = character == "\"" && !brackets.inside();
      if (divides && dividers == std::size(kDividers)) {
        throw SqlError(
            SqlState::kInvalidUseOfEscapeCharacter,
            "SQL regular expression may not contain more than two escape-double-quote separators");
      }
      divides ? regex += kDividers[dividers++] : (regex += '\\') += character;
      brackets.Pass({});
    } else if (!escaped) {
      const bool is_plain = brackets.inside() && character != "\\";
      brackets.Pass(character);
      const auto* rewrite = std::ranges::find(kRewrites, character, &std::pair<Text, Text>::first);
      regex += is_plain || rewrite == std::end(kRewrites) ? character : rewrite->second;
    }
  }
  return regex + ")$";
}

std::string WithBackslash(Text pattern) { return SimilarToRegex(pattern, "\\"); }

Vector SimilarSubstring(const Call& call) {
  static const ScalarFunction& substring =
      FunctionRegistry::Get().Scalar("substring", {TypeId::kText, TypeId::kText});
  const bool constant = call.arguments[1].constant && call.arguments[2].constant;
  Vector arguments[] = {
      call.arguments[0],
      Rowwise<SimilarToRegex>({call.arguments.subspan(1), call.argument_types, call.result_type,
                               constant ? 1 : call.rows, constant ? nullptr : call.nulls,
                               call.environment, call.cache})};
  arguments[1].constant = constant;
  arguments[1].size = call.rows;
  Call rewritten = call;
  rewritten.arguments = arguments;
  return substring.run(rewritten);
}

}  // namespace

void RegisterSimilar(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(registry, {{"similar_to_escape", {kText}, kText, Rowwise<WithBackslash>},
                        {"similar_to_escape", {kText, kText}, kText, Rowwise<SimilarToRegex>},
                        {"substring", {kText, kText, kText}, kText, SimilarSubstring}});
}

}  // namespace threescore
