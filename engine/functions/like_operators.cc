#include "engine/functions/like_operators.h"

#include "engine/functions/like_pattern.h"
#include "engine/functions/rowwise.h"
#include "engine/types/utf8.h"
#include "engine/vector/booleans.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

using enum TypeId;

LikePattern& Compiled(const Call& call, std::string_view pattern) {
  const auto* cached = static_cast<const LikePattern*>(call.cache.get());
  if (cached == nullptr || cached->source() != pattern) {
    call.cache = std::make_shared<LikePattern>(pattern);
  }
  return *static_cast<LikePattern*>(call.cache.get());
}

Vector Lower(const Call& call, Vector texts) {
  static const ScalarFunction& lower = FunctionRegistry::Get().Scalar("lower", {kText});
  const Type text = kText;
  const bool constant = texts.constant;
  texts.size = SlotCount(texts);
  std::shared_ptr<void> cache;
  Vector lowered =
      lower.run({{&texts, 1}, {&text, 1}, text, texts.size, nullptr, call.environment, cache});
  lowered.constant = constant;
  lowered.size = call.rows;
  return lowered;
}

template <bool kFoldsCase, bool kNegated>
Vector Like(const Call& call) {
  const Vector texts = Expand(kFoldsCase ? Lower(call, call.arguments[0]) : call.arguments[0]);
  const Vector patterns = kFoldsCase ? Lower(call, call.arguments[1]) : call.arguments[1];
  Mask matches = AllocateArray<uint8_t>(call.rows);
  if (patterns.constant) {
    Compiled(call, StringAt(patterns, 0)).MatchAll(texts, call.nulls, matches.get());
  } else {
    for (size_t i = 0; i < call.rows; ++i) {
      matches.get()[i] = (call.nulls == nullptr || call.nulls[i] == 0) &&
                         Compiled(call, StringAt(patterns, i)).Matches(StringAt(texts, i));
    }
  }
  return BoolsFromMask(kNegated ? NotMask(matches.get(), call.rows) : matches, call.rows);
}

std::string LikeEscape(std::string_view pattern, std::string_view escape) {
  if (!escape.empty() && CharacterBytes(escape.front()) != escape.size()) {
    throw SqlError(SqlState::kInvalidEscapeSequence, "invalid escape string")
        .Hint("Escape string must be empty or one character.");
  }
  std::string rewritten;
  for (bool escaped = false; !pattern.empty();) {
    const std::string_view character = FirstCharacters(pattern, 1);
    pattern.remove_prefix(character.size());
    if (!escaped && character == "\\" && character != escape) rewritten += '\\';
    escaped = !escaped && character == escape;
    rewritten += escaped ? "\\" : character;
  }
  return rewritten;
}

}  // namespace

bool IsLikeOperator(const ScalarFunction& function) {
  return function.name.starts_with("~~") || function.name.starts_with("!~~");
}

void RegisterLikeOperators(FunctionRegistry& registry) {
  for (const TypeId type : {kText, kBpchar, kName}) {
    AddScalars(registry, {{"~~", {type, kText}, kBool, Like<false, false>},
                          {"!~~", {type, kText}, kBool, Like<false, true>},
                          {"~~*", {type, kText}, kBool, Like<true, false>},
                          {"!~~*", {type, kText}, kBool, Like<true, true>}});
  }
  AddScalars(registry, {{"like_escape", {kText, kText}, kText, Rowwise<LikeEscape>}});
}

}  // namespace threescore
