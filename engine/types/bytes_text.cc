#include "engine/types/bytes_text.h"

#include <array>
#include <optional>

#include "engine/base/error.h"
#include "engine/types/scan.h"
#include "engine/types/utf8.h"

namespace threescore {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";

// Negative if it is no digit.
int HexValue(char c) {
  static constexpr auto kValues = [] {
    std::array<int8_t, 256> values{};
    for (int byte = 0; byte < 256; ++byte)
      values[byte] = static_cast<int8_t>(kHexDigits.find(LowerAscii(static_cast<char>(byte))));
    return values;
  }();
  return kValues[static_cast<uint8_t>(c)];
}

// Of an escape such as \177 at the start of `text`.
std::optional<uint8_t> OctalByte(std::string_view text) {
  if (text.size() < 4 || text[0] != '\\') return std::nullopt;
  int value = 0;
  for (const char c : text.substr(1, 3)) {
    if (c < '0' || c > '7') return std::nullopt;
    value = value * 8 + (c - '0');
  }
  return value <= UINT8_MAX ? std::optional<uint8_t>(value) : std::nullopt;
}

int TakeHexDigit(std::string_view& text) {
  if (text.empty()) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   "invalid hexadecimal data: odd number of digits");
  }
  const int value = HexValue(text[0]);
  if (value < 0) {
    throw SqlError(SqlState::kInvalidParameterValue, "invalid hexadecimal digit: \"{}\"",
                   FirstCharacters(text, 1));
  }
  text.remove_prefix(1);
  return value;
}

}  // namespace

std::string ParseHex(std::string_view text) {
  std::string bytes;
  while (TakeWhile(text, IsSpace), !text.empty()) {
    const int high = TakeHexDigit(text);
    bytes += static_cast<char>(high << 4 | TakeHexDigit(text));
  }
  return bytes;
}

std::string ParseBytea(std::string_view text) {
  return text.starts_with("\\x") ? ParseHex(text.substr(2)) : ParseEscaped(text);
}

std::string ParseEscaped(std::string_view text) {
  std::string bytes;
  while (bytes += TakeWhile(text, [](char c) { return c != '\\'; }), !text.empty()) {
    const std::optional<uint8_t> byte = OctalByte(text);
    if (!byte && !text.starts_with("\\\\")) {
      throw SqlError(SqlState::kInvalidTextRepresentation, "invalid input syntax for type bytea");
    }
    bytes += static_cast<char>(byte.value_or('\\'));
    text.remove_prefix(byte ? 4 : 2);
  }
  return bytes;
}

std::string ParseUuid(std::string_view text) {
  std::string_view rest = text;
  const bool braces = TakeChar(rest, '{');
  char bytes[16];
  for (size_t i = 0; i < sizeof bytes; ++i, rest.remove_prefix(2)) {
    if (i > 0 && i % 2 == 0) TakeChar(rest, '-');
    if (rest.size() < 2 || (HexValue(rest[0]) | HexValue(rest[1])) < 0)
      ThrowInvalidSyntax(TypeId::kUuid, text);
    bytes[i] = static_cast<char>(HexValue(rest[0]) << 4 | HexValue(rest[1]));
  }
  if (rest != (braces ? "}" : "")) ThrowInvalidSyntax(TypeId::kUuid, text);
  return {bytes, sizeof bytes};
}

uint8_t ParseChar(std::string_view text) {
  if (text.empty()) return 0;
  return text.size() == 4 ? OctalByte(text).value_or(text[0]) : text[0];
}

void AppendEscaped(std::string_view bytes, bool escape_controls, std::string& out) {
  for (const uint8_t byte : bytes) {
    if (byte == 0 || byte >= 0x80 || (escape_controls && (byte < ' ' || byte == 0x7f))) {
      out += '\\';
      for (const int shift : {6, 3, 0}) out += kHexDigits[byte >> shift & 7];
    } else {
      out.append(byte == '\\' ? 2 : 1, static_cast<char>(byte));
    }
  }
}

char* WriteHex(std::string_view bytes, char* out) {
  for (const uint8_t byte : bytes) {
    *out++ = kHexDigits[byte >> 4];
    *out++ = kHexDigits[byte & 15];
  }
  return out;
}

void AppendHex(std::string_view bytes, std::string& out) {
  const size_t start = out.size();
  out.resize(start + 2 * bytes.size());
  WriteHex(bytes, out.data() + start);
}

void AppendUuid(std::string_view bytes, std::string& out) {
  char text[36];
  char* end = text;
  for (const size_t group : {4, 2, 2, 2}) {
    end = WriteHex(bytes.substr(0, group), end);
    bytes.remove_prefix(group);
    *end++ = '-';
  }
  out.append(text, WriteHex(bytes.substr(0, 6), end));
}

void AppendChar(uint8_t byte, std::string& out) {
  if (byte >= 0x80) {
    out += fmt::format("\\{:03o}", byte);
  } else if (byte != 0) {
    out += static_cast<char>(byte);
  }
}

}  // namespace threescore
