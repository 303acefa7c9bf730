// CheckJsonSyntax of json_input.h: says what is wrong with a text, and where.
#include <algorithm>
#include <cctype>

#include "engine/base/error.h"
#include "engine/types/json/json_input.h"
#include "engine/types/scan.h"
#include "engine/types/utf8.h"

namespace threescore {
namespace {

bool IsWordByte(char c) { return IsLetter(c) || IsDigit(c) || c == '_' || (c & 0x80) != 0; }

class SyntaxChecker {
 public:
  SyntaxChecker(std::string_view text, JsonEscapes escapes)
      : text_(text), rest_(text), escapes_(escapes) {}

  void Check() {
    try {
      NextToken();
      CheckValue(0);
      if (!token_.empty()) FailExpecting("end of input");
    } catch (SqlError& error) {
      if (error.state() != SqlState::kStatementTooComplex) error.Context(Surroundings());
      throw;
    }
  }

 private:
  [[noreturn]] static void Fail(std::string_view detail) {
    throw SqlError(SqlState::kInvalidTextRepresentation, "invalid input syntax for type json")
        .Detail("{}", detail);
  }

  [[noreturn]] void FailExpecting(std::string_view expected) const {
    if (token_.empty()) Fail("The input string ended unexpectedly.");
    Fail(fmt::format("Expected {}, but found \"{}\".", expected, token_));
  }

  [[noreturn]] void FailAtToken(const char* start) const {
    Fail(fmt::format("Token \"{}\" is invalid.", std::string_view(start, rest_.begin())));
  }

  // The end of the line so far.
  std::string Surroundings() const {
    constexpr size_t kShownBytes = 49;
    const std::string_view read(text_.begin(), rest_.begin());
    const std::string_view line = read.substr(read.rfind('\n') + 1);
    std::string_view shown = line.substr(line.size() - std::min(line.size(), kShownBytes));
    TakeWhile(shown, IsContinuationByte);
    if (line.size() - shown.size() <= 3) shown = line;
    const bool line_goes_on = !rest_.empty() && rest_[0] != '\n' && rest_[0] != '\r';
    return fmt::format("JSON data, line {}: {}{}{}", 1 + std::ranges::count(read, '\n'),
                       shown.size() < line.size() ? "..." : "", shown, line_goes_on ? "..." : "");
  }

  std::string_view TakeCharacter(const char* token_start) {
    if (rest_.empty()) FailAtToken(token_start);
    const std::string_view character = rest_.substr(0, CharacterBytes(rest_[0]));
    rest_.remove_prefix(character.size());
    return character;
  }

  void SkipString(const char* start) {
    while (!TakeChar(rest_, '"')) {
      if (!rest_.empty() && static_cast<uint8_t>(rest_[0]) < ' ') {
        Fail(fmt::format("Character with value 0x{:02x} must be escaped.", int{rest_[0]}));
      }
      if (TakeCharacter(start) != "\\") continue;
      const std::string_view letter = TakeCharacter(start);
      if (std::string_view("\"\\/bfnrtu").find(letter) == std::string_view::npos) {
        Fail(fmt::format("Escape sequence \"\\{}\" is invalid.", letter));
      }
      for (int i = 0; letter == "u" && i < 4; ++i) {
        if (std::isxdigit(static_cast<uint8_t>(TakeCharacter(start)[0])) == 0) {
          Fail(R"("\u" must be followed by four hexadecimal digits.)");
        }
      }
    }
    if (escapes_ == JsonEscapes::kAny) return;
    std::string unescaped;
    AppendUnescaped({start + 1, rest_.begin() - 1}, unescaped);
  }

  void SkipNumber() {
    TakeChar(rest_, '-');
    TakeDigits(rest_);
    if (TakeChar(rest_, '.')) TakeDigits(rest_);
    if (TakeChar(rest_, 'e') || TakeChar(rest_, 'E')) TakeSign(rest_);
  }

  // Leaves it empty at the end of the text.
  void NextToken() {
    TakeWhile(rest_, IsJsonSpace);
    const char* const start = rest_.begin();
    if (TakeChar(rest_, '"')) {
      SkipString(start);
    } else if (!rest_.empty() &&
               std::string_view("{}[],:").find(*start) != std::string_view::npos) {
      rest_.remove_prefix(1);
    } else if (!rest_.empty()) {
      if (*start == '-' || IsDigit(*start)) SkipNumber();
      TakeWhile(rest_, IsWordByte);
      if (rest_.begin() == start) rest_.remove_prefix(1);
      const std::string_view word(start, rest_.begin());
      if (!IsJsonNumber(word) && word != "true" && word != "false" && word != "null")
        FailAtToken(start);
    }
    token_ = {start, rest_.begin()};
  }

  bool Accept(std::string_view token) {
    if (token_ != token) return false;
    NextToken();
    return true;
  }

  void CheckValue(int depth) {
    if (Accept("[")) {
      CheckJsonDepth(depth + 1);
      if (Accept("]")) return;
      do {
        CheckValue(depth + 1);
      } while (Accept(","));
      if (!Accept("]")) FailExpecting(R"("," or "]")");
    } else if (Accept("{")) {
      CheckJsonDepth(depth + 1);
      if (Accept("}")) return;
      if (!token_.starts_with('"')) FailExpecting(R"(string or "}")");
      do {
        if (!token_.starts_with('"')) FailExpecting("string");
        NextToken();
        if (!Accept(":")) FailExpecting(R"(":")");
        CheckValue(depth + 1);
      } while (Accept(","));
      if (!Accept("}")) FailExpecting(R"("," or "}")");
    } else if (token_.empty() ||
               std::string_view("}],:").find(token_[0]) != std::string_view::npos) {
      FailExpecting("JSON value");
    } else {
      NextToken();
    }
  }

  std::string_view text_, rest_, token_;
  JsonEscapes escapes_;
};

}  // namespace

void CheckJsonSyntax(std::string_view text, JsonEscapes escapes) {
  SyntaxChecker(text, escapes).Check();
}

}  // namespace threescore
