// encode and decode: bytes as base64, hex or escaped text. And numbers as bytes.
#include <openssl/evp.h>

#include <array>

#include "engine/functions/parameters.h"
#include "engine/types/bytes_text.h"
#include "engine/types/scan.h"
#include "engine/types/utf8.h"
#include "engine/vector/wire_form.h"

namespace threescore {
namespace {

using Text = std::string_view;

// Lines have 76 characters, and a full one always ends in a newline.
void EncodeBase64(Text bytes, StringBuilder& builder) {
  constexpr size_t kLineBytes = 57;
  char* out = builder.Reserve((bytes.size() + 2) / 3 * 4 + bytes.size() / kLineBytes + 1);
  while (!bytes.empty()) {
    const Text line = bytes.substr(0, kLineBytes);
    out += EVP_EncodeBlock(reinterpret_cast<unsigned char*>(out),
                           reinterpret_cast<const unsigned char*>(line.data()),
                           static_cast<int>(line.size()));
    if (line.size() == kLineBytes) *out++ = '\n';
    bytes.remove_prefix(line.size());
  }
  builder.Commit(out);
}

// OpenSSL's decoder accepts and refuses other texts than PostgreSQL does.
std::string DecodeBase64(Text text) {
  static constexpr auto kValues = [] {
    constexpr Text kSymbols = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::array<int8_t, 256> values{};
    for (int c = 0; c < 256; ++c)
      values[c] = static_cast<int8_t>(kSymbols.find(static_cast<char>(c)));
    return values;
  }();
  std::string bytes;
  uint32_t group = 0;
  int symbols = 0, group_bytes = 3;
  for (; !text.empty(); text.remove_prefix(1)) {
    const char c = text[0];
    if (c == ' ' || c == '\t' || c == '\n' || c == '\r') continue;
    if (c == '=' && group_bytes == 3) {
      if (symbols < 2) {
        throw SqlError(SqlState::kInvalidParameterValue,
                       "unexpected \"=\" while decoding base64 sequence");
      }
      group_bytes = symbols - 1;
    }
    const int value = c == '=' ? 0 : kValues[static_cast<uint8_t>(c)];
    if (value < 0) {
      throw SqlError(SqlState::kInvalidParameterValue,
                     "invalid symbol \"{}\" found while decoding base64 sequence",
                     FirstCharacters(text, 1));
    }
    group = group << 6 | value;
    symbols = (symbols + 1) % 4;
    for (int i = 0; symbols == 0 && i < group_bytes; ++i)
      bytes += static_cast<char>(group >> (16 - 8 * i));
  }
  if (symbols == 0) return bytes;
  throw SqlError(SqlState::kInvalidParameterValue, "invalid base64 end sequence")
      .Hint("Input data is missing padding, is truncated, or is otherwise corrupted.");
}

void EncodeHex(Text bytes, StringBuilder& out) {
  out.Commit(WriteHex(bytes, out.Reserve(2 * bytes.size())));
}

void EncodeEscaped(Text bytes, StringBuilder& out) {
  std::string text;
  AppendEscaped(bytes, /*escape_controls=*/false, text);
  out.Append(text);
}

struct ByteEncoding {
  explicit ByteEncoding(Text name) {
    const std::string lower = LowerAscii(name);
    if (lower != "base64" && lower != "hex" && lower != "escape") {
      throw SqlError(SqlState::kInvalidParameterValue, "unrecognized encoding: \"{}\"", name);
    }
    encode = lower == "base64" ? EncodeBase64 : lower == "hex" ? EncodeHex : EncodeEscaped;
    decode = lower == "base64" ? DecodeBase64 : lower == "hex" ? ParseHex : ParseEscaped;
  }

  void (*encode)(Text bytes, StringBuilder& out);
  std::string (*decode)(Text text);
};

void Encode(StringBuilder& out, Text bytes, const Compiled<ByteEncoding>& encoding) {
  encoding.encode(bytes, out);
}
std::string Decode(Text text, const Compiled<ByteEncoding>& encoding) {
  return encoding.decode(text);
}

Vector Send(const Call& call) { return ToBinary(call.argument_types[0], call.arguments[0]); }

}  // namespace

void RegisterByteEncodings(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(registry, {{"encode", {kBytea, kText}, kText, Rowwise<Encode>},
                        {"decode", {kText, kText}, kBytea, Rowwise<Decode>}});
  for (const TypeId type : {kInt2, kInt4, kInt8, kFloat4, kFloat8}) {
    AddScalar(registry, std::string(InfoOf(type).name) + "send", {type}, kBytea, Send, kNeverFails);
  }
}

}  // namespace threescore
