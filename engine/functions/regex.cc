// The operators ~, ~*, !~ and !~*. PostgreSQL's patterns are rewritten for RE2, which matches in
// linear time; what it cannot express, such as back references and lookahead, is refused.
#include <re2/re2.h>

#include "engine/functions/rowwise.h"
#include "engine/types/scan.h"
#include "engine/types/utf8.h"

namespace threescore {
namespace {

using Text = std::string_view;

[[noreturn]] void ThrowInvalid(Text reason) {
  throw SqlError(SqlState::kInvalidRegularExpression, "invalid regular expression: {}", reason);
}

[[noreturn]] void ThrowUnsupported(Text construct) {
  throw NotSupported(fmt::format("\"{}\" in a regular expression", construct));
}

// RE2's own classes know only ASCII. These are written to stand inside brackets.
constexpr Text kWordClass = R"(\pL\p{Nd}\p{Nl}_)";
constexpr Text kSpaceClass =
    R"(\t-\r \x{1680}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{2028}\x{2029}\x{205f}\x{3000})";
constexpr std::pair<Text, Text> kNamedClasses[] = {
    {"[:alpha:]", R"(\pL\p{Nl})"}, {"[:alnum:]", R"(\pL\p{Nd}\p{Nl})"},
    {"[:upper:]", R"(\p{Lu})"},    {"[:lower:]", R"(\p{Ll})"},
    {"[:punct:]", R"(\pP\pS)"},    {"[:graph:]", R"(\pL\pM\pN\pP\pS)"},
    {"[:word:]", kWordClass},      {"[:print:]", R"(\pL\pM\pN\pP\pS\p{Zs})"},
    {"[:space:]", kSpaceClass},    {"[:blank:]", R"( \t)"},
    {"[:digit:]", "0-9"},          {"[:xdigit:]", "0-9a-fA-F"},
    {"[:cntrl:]", R"(\p{Cc})"},    {"[:ascii:]", "[:ascii:]"}};
constexpr std::pair<char, Text> kEscapes[] = {
    {'a', "\\a"}, {'b', "\\x08"}, {'B', "\\\\"}, {'e', "\\x1b"}, {'f', "\\f"},
    {'n', "\\n"}, {'r', "\\r"},   {'t', "\\t"},  {'v', "\\v"},   {'d', "\\d"},
    {'D', "\\D"}, {'A', "\\A"},   {'Z', "\\z"},  {'y', "\\b"},   {'Y', "\\B"}};

class Rewriter {
 public:
  explicit Rewriter(Text pattern) : rest_(pattern) {
    if (rest_.starts_with("***")) ThrowUnsupported("***");
    if (rest_.starts_with("(?i)")) Copy(4);
    while (!rest_.empty()) {
      if (TakeChar(rest_, '\\')) {
        Escape(false);
      } else if (rest_[0] == '[') {
        Brackets();
      } else if (rest_.starts_with("(?") && !rest_.starts_with("(?:")) {
        ThrowUnsupported(FirstCharacters(rest_, 3));
      } else {
        Copy(1);
      }
    }
  }

  std::string rewritten;
  bool has_word_boundary = false;

 private:
  void Copy(size_t bytes) {
    rewritten += rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
  }

  void Brackets() {
    Copy(rest_.starts_with("[^") ? 2 : 1);
    if (rest_.starts_with(']')) Copy(1);
    while (!rest_.starts_with(']')) {
      if (rest_.empty()) ThrowInvalid("brackets [] not balanced");
      if (TakeChar(rest_, '\\')) {
        Escape(true);
      } else if (rest_.starts_with("[:") || rest_.starts_with("[.") || rest_.starts_with("[=")) {
        NamedClass();
      } else {
        Copy(1);
      }
    }
    Copy(1);
  }

  void NamedClass() {
    for (const auto& [name, members] : kNamedClasses) {
      if (!rest_.starts_with(name)) continue;
      rewritten += members;
      return rest_.remove_prefix(name.size());
    }
    if (rest_[1] == ':' && !rest_.starts_with("[:<:]") && !rest_.starts_with("[:>:]")) {
      ThrowInvalid("invalid character class");
    }
    ThrowUnsupported(FirstCharacters(rest_, 5));
  }

  // After the backslash.
  void Escape(bool in_brackets) {
    if (rest_.empty()) ThrowInvalid("invalid escape \\ sequence");
    if (!IsLetter(rest_[0]) && !IsDigit(rest_[0])) {
      rewritten += fmt::format("\\x{{{:x}}}", static_cast<uint32_t>(TakeCodePoint(rest_)));
      return;
    }
    const char letter = static_cast<char>(TakeCodePoint(rest_)), lower = LowerAscii(letter);
    has_word_boundary |= lower == 'y';
    for (const auto& [escape, replacement] : kEscapes) {
      if (escape == letter) return void(rewritten += replacement);
    }
    if ((lower == 'w' || lower == 's') && (!in_brackets || letter == lower)) {
      const Text members = lower == 'w' ? kWordClass : kSpaceClass;
      rewritten += in_brackets ? std::string(members)
                               : fmt::format("[{}{}]", letter == lower ? "" : "^", members);
    } else if (lower == 'u' || letter == 'x') {
      size_t left = letter == 'u' ? 4 : 8;
      rewritten += fmt::format("\\x{{{}}}", TakeWhile(rest_, [&](char c) {
                                 return left-- > 0 && std::isxdigit(static_cast<uint8_t>(c)) != 0;
                               }));
    } else if (IsDigit(letter) || Text("cmMSW").find(letter) != Text::npos) {
      ThrowUnsupported(fmt::format("\\{}", letter));
    } else {
      ThrowInvalid("invalid escape \\ sequence");
    }
  }

  Text rest_;
};

class Pattern {
 public:
  Pattern(Text source, bool ignore_case) : source_(source), rewriter_(source) {
    RE2::Options options(RE2::Quiet);
    options.set_dot_nl(true);
    options.set_never_capture(true);
    options.set_case_sensitive(!ignore_case);
    if (compiled_.emplace(rewriter_.rewritten, options).ok()) return;
    constexpr std::pair<RE2::ErrorCode, Text> kReasons[] = {
        {RE2::ErrorMissingParen, "parentheses () not balanced"},
        {RE2::ErrorUnexpectedParen, "parentheses () not balanced"},
        {RE2::ErrorBadCharRange, "invalid character range"},
        {RE2::ErrorBadEscape, "invalid escape \\ sequence"},
        {RE2::ErrorRepeatArgument, "quantifier operand invalid"},
        {RE2::ErrorRepeatOp, "quantifier operand invalid"},
        {RE2::ErrorRepeatSize, "invalid repetition count(s)"},
        {RE2::ErrorPatternTooLarge, "regular expression is too complex"}};
    for (const auto& [code, reason] : kReasons) {
      if (code == compiled_->error_code()) ThrowInvalid(reason);
    }
    ThrowInvalid(compiled_->error());
  }

  Text source() const { return source_; }

  bool OccursIn(Text text) const {
    if (rewriter_.has_word_boundary && !IsAscii(text)) {
      throw NotSupported("a word boundary in text that is not ASCII");
    }
    return compiled_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr,
                            0);
  }

 private:
  std::string source_;
  Rewriter rewriter_;
  std::optional<RE2> compiled_;
};

template <bool IgnoreCase, bool Negated>
bool Matches(const Call& call, Text text, Text pattern) {
  const auto kept = [&] { return static_cast<const Pattern*>(call.cache.get()); };
  if (kept() == nullptr || kept()->source() != pattern) {
    call.cache = std::make_shared<Pattern>(pattern, IgnoreCase);
  }
  return kept()->OccursIn(text) != Negated;
}

}  // namespace

void RegisterRegex(FunctionRegistry& registry) {
  using enum TypeId;
  // A char(n) is matched with its padding.
  for (const TypeId type : {kText, kBpchar}) {
    AddScalars(registry, {{"~", {type, kText}, kBool, Rowwise<Matches<false, false>>},
                          {"~*", {type, kText}, kBool, Rowwise<Matches<true, false>>},
                          {"!~", {type, kText}, kBool, Rowwise<Matches<false, true>>},
                          {"!~*", {type, kText}, kBool, Rowwise<Matches<true, true>>}});
  }
}

}  // namespace threescore
