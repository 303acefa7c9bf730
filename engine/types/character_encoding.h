#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace threescore {

struct EncodingFacts;

// One of PostgreSQL's character encodings, and the way between it and UTF-8, in which all text is
// held. Thread safe; each lasts as long as the program.
class CharacterEncoding {
 public:
  // By any of its names, of which only letters and digits count. Null if PostgreSQL has none such;
  // throws 0A000 if only we lack it.
  static const CharacterEncoding* Find(std::string_view name);
  static const CharacterEncoding& Utf8();
  // PostgreSQL's numbers for its encodings. They give "" and -1 if there is none.
  static std::string_view NameOfNumber(int64_t number);
  static int NumberOfName(std::string_view name);

  explicit CharacterEncoding(const EncodingFacts& facts);

  std::string_view name() const;
  bool is_utf8() const { return this == &Utf8(); }
  // False for UTF8, and for SQL_ASCII, which asks for the bytes as they are.
  bool converts() const;

  // Throws 22021 for bytes that are no characters of this encoding.
  void Validate(std::string_view bytes) const;
  // These also throw 22P05 for a character that the other side lacks.
  void AppendToUtf8(std::string_view bytes, std::string& out) const;
  void AppendFromUtf8(std::string_view text, std::string& out) const;
  std::string ToUtf8(std::string_view bytes) const;
  std::string FromUtf8(std::string_view text) const;
  // For messages, which must get through: such a character becomes a question mark.
  std::string FromUtf8Loosely(std::string_view text) const;

  // Requires valid bytes.
  size_t CountCharacters(std::string_view bytes) const;
  // How many of the bytes are left without a last character that is cut short.
  size_t WholeCharacterBytes(std::string_view bytes) const;

 private:
  // Of the first character. May be more than there are.
  size_t LengthOfFirst(std::string_view bytes) const;
  // False if there is no such character.
  bool AppendCharacter(char32_t code_point, std::string& out) const;

  const EncodingFacts& facts_;
  // With one byte a character: those of the bytes past ASCII, or 0.
  std::array<char16_t, 128> code_points_{};
};

}  // namespace threescore
