// A secret is found by what comes before it, so a mistake elsewhere in the text does not reveal it:
//
//   PASSWORD 'x'   SECRET = 'x'   @password = N'x'   "secret_key" => 'x'   SET app.password TO x
//   'host=h password=x'   'scheme://user:x@host'   'https://host/path?sig=x'
#include "engine/parser/secrets.h"

#include <algorithm>
#include <array>
#include <span>

#include "engine/parser/lexer.h"

namespace threescore {
namespace {

constexpr std::string_view kHidden = "'********'";
constexpr std::array<std::string_view, 5> kSecretNames = {"password", "passwd", "secret",
                                                          "access_key", "account_key"};
constexpr std::array<std::string_view, 4> kSecretParameters = {
    "sig=", "signature=", "accountkey=", "token="};

// `part` is in lower case.
size_t FindIgnoringCase(std::string_view text, std::string_view part) {
  const auto found = std::ranges::search(text, part, {}, [](char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c;
  });
  return found.empty() ? std::string_view::npos : found.begin() - text.begin();
}

bool Mentions(std::string_view text, std::span<const std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) {
    return FindIgnoringCase(text, part) != std::string_view::npos;
  });
}

bool HasLoginInUrl(std::string_view text) {
  const size_t scheme = text.find("://");
  if (scheme == std::string_view::npos) return false;
  const size_t colon = text.find(':', scheme + 1);
  return colon != std::string_view::npos && text.find('@', colon) != std::string_view::npos;
}

bool IsQuoted(const Token& token) {
  return token.kind == Token::Kind::kString || token.kind == Token::Kind::kOther;
}

// A connection string, a URL, or SQL within a string or a comment.
bool HoldsSecret(std::string_view string) {
  const bool has_value = !string.empty() && string.find_first_of("= '", 1) < string.size() - 1;
  return (has_value && Mentions(string, kSecretNames)) || Mentions(string, kSecretParameters) ||
         HasLoginInUrl(string);
}

class Hider {
 public:
  explicit Hider(std::string_view text) : text_(text), tokens_(Tokenize(text)) {}

  std::string Run() {
    for (size_t i = 0; i < tokens_.size(); ++i) {
      const Token& token = tokens_[i];
      HideComment(i == 0 ? 0 : tokens_[i - 1].end(), token.offset);
      if (i == 0 || tokens_[i - 1].Is(';')) sets_values_ = false;
      sets_values_ |= token.Is("role") || token.Is("user") || token.Is("group") ||
                      token.Is("login") || token.Is("credential") || token.Is("set");
      if (IsQuoted(token) && HoldsSecret(token.text)) {
        i = Hide(i);
      } else if (Mentions(token.text, kSecretNames)) {
        i = HideValueOf(i);
      }
    }
    HideComment(tokens_.empty() ? 0 : tokens_.back().end(), text_.size());
    return result_.append(text_.substr(copied_));
  }

 private:
  // Of what lies between two tokens.
  void HideComment(size_t begin, size_t end) {
    if (begin < copied_ || !HoldsSecret(text_.substr(begin, end - begin))) return;
    result_.append(text_.substr(copied_, begin - copied_)).append(" /* ******** */ ");
    copied_ = end;
  }

  // Both give the last token that they have dealt with.
  size_t HideValueOf(size_t name) {
    size_t value = name + 1;
    const auto links = [&](const Token& token) {
      return token.Is('=') || token.Is('>') || token.Is(':') || token.Is('(') || token.Is('&') ||
             token.Is("to") || token.Is("n") || token.Is("u") ||
             (token.Is(',') && IsQuoted(tokens_[name]));
    };
    while (value < tokens_.size() && links(tokens_[value])) ++value;
    if (value == tokens_.size()) return name;
    const Token& token = tokens_[value];
    // Outside the statements that take a secret, a bare word is a column or a keyword.
    const bool is_bare =
        sets_values_ && token.IsName() && !token.Is("null") && !token.Is("from") && !token.Is("as");
    return (IsQuoted(token) && !IsParameter(token)) || is_bare ? Hide(value) : name;
  }

  size_t Hide(size_t first) {
    size_t last = first;
    // A string goes on in the next. If anything else touches it, its quoting went wrong.
    while (last + 1 < tokens_.size() && IsQuoted(tokens_[last + 1])) ++last;
    if (last + 1 < tokens_.size()) {
      const Token& next = tokens_[last + 1];
      const bool ends_item = next.Is(';') || next.Is(',') || next.Is(')') || next.Is(':');
      if (next.offset == tokens_[last].end() && !ends_item) last = tokens_.size() - 1;
    }
    result_.append(text_.substr(copied_, tokens_[first].offset - copied_)).append(kHidden);
    copied_ = tokens_[last].end();
    return last;
  }

  static bool IsParameter(const Token& token) {
    return token.text.starts_with('$') &&
           token.text.find_first_not_of("0123456789", 1) == std::string_view::npos;
  }

  std::string_view text_;
  std::vector<Token> tokens_;
  std::string result_;
  size_t copied_ = 0;
  bool sets_values_ = false;
};

}  // namespace

std::string HideSecrets(std::string_view text) {
  const bool may_have_one =
      Mentions(text, kSecretNames) || Mentions(text, kSecretParameters) || HasLoginInUrl(text);
  return may_have_one ? Hider(text).Run() : std::string(text);
}

}  // namespace threescore
