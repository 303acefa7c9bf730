// convert, convert_from and convert_to, between UTF-8 and the encodings of one byte a character.
#include <iconv.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "engine/functions/parameters.h"
#include "engine/types/scan.h"
#include "engine/types/utf8.h"

namespace threescore {
namespace {

using Text = std::string_view;

// PostgreSQL's name, the C library's, and other names.
struct EncodingNames {
  Text name;
  const char* system_name;
  Text alias;
};

constexpr EncodingNames kEncodings[] = {
    {"UTF8", nullptr, "unicode"},       {"SQL_ASCII", nullptr},       {"LATIN1", "ISO-8859-1"},
    {"LATIN2", "ISO-8859-2"},           {"LATIN3", "ISO-8859-3"},     {"LATIN4", "ISO-8859-4"},
    {"LATIN5", "ISO-8859-9"},           {"LATIN6", "ISO-8859-10"},    {"LATIN7", "ISO-8859-13"},
    {"LATIN8", "ISO-8859-14"},          {"LATIN9", "ISO-8859-15"},    {"LATIN10", "ISO-8859-16"},
    {"ISO_8859_5", "ISO-8859-5"},       {"ISO_8859_6", "ISO-8859-6"}, {"ISO_8859_7", "ISO-8859-7"},
    {"ISO_8859_8", "ISO-8859-8"},       {"KOI8R", "KOI8-R", "koi8"},  {"KOI8U", "KOI8-U"},
    {"WIN866", "IBM866", "windows866"}, {"WIN874", "WINDOWS-874"},    {"WIN1250", "WINDOWS-1250"},
    {"WIN1251", "WINDOWS-1251", "win"}, {"WIN1252", "WINDOWS-1252"},  {"WIN1253", "WINDOWS-1253"},
    {"WIN1254", "WINDOWS-1254"},        {"WIN1255", "WINDOWS-1255"},  {"WIN1256", "WINDOWS-1256"},
    {"WIN1257", "WINDOWS-1257"},        {"WIN1258", "WINDOWS-1258"}};
constexpr Text kMultibyteFamilies[] = {"euc", "sjis",  "shiftjis", "mskanji", "big5",    "gb",
                                       "uhc", "johab", "mule",     "win9",    "windows9"};

// Names are compared by their letters and digits.
std::string KeyOf(Text name) {
  std::string key = LowerAscii(name);
  std::erase_if(key, [](char c) { return !IsLetter(c) && !IsDigit(c); });
  return key;
}

[[noreturn]] void ThrowUntranslatable(Text character, Text from, Text to) {
  std::string listed;
  for (const uint8_t byte : character) listed += fmt::format(" 0x{:02x}", byte);
  throw SqlError(
      SqlState::kUntranslatableCharacter,
      R"(character with byte sequence{} in encoding "{}" has no equivalent in encoding "{}")",
      listed, from, to);
}

class CharacterEncoding {
 public:
  // `role` is for the message.
  static const CharacterEncoding& Get(Text name, Text role) {
    const std::string key = KeyOf(name);
    const auto* names = std::ranges::find_if(kEncodings, [&](const EncodingNames& known) {
      return key == KeyOf(known.name) || (!key.empty() && key == known.alias) ||
             (known.system_name != nullptr && key == KeyOf(known.system_name));
    });
    if (names == std::end(kEncodings)) {
      if (std::ranges::any_of(kMultibyteFamilies,
                              [&](Text family) { return key.starts_with(family); })) {
        throw NotSupported(fmt::format("the encoding \"{}\"", name));
      }
      throw SqlError(SqlState::kInvalidParameterValue, "invalid {}encoding name \"{}\"", role,
                     name);
    }
    static std::mutex mutex;
    static std::map<const EncodingNames*, CharacterEncoding> loaded;
    const std::lock_guard lock(mutex);
    return loaded.try_emplace(names, *names).first->second;
  }

  explicit CharacterEncoding(const EncodingNames& names)
      : name_(names.name), converts_(names.system_name != nullptr) {
    if (!converts_) return;
    iconv_t converter = iconv_open("WCHAR_T", names.system_name);
    if (reinterpret_cast<intptr_t>(converter) == -1)
      throw NotSupported(fmt::format("the encoding \"{}\"", name_));
    for (size_t i = 0; i < code_points_.size(); ++i) {
      char byte = static_cast<char>(0x80 + i);
      char *in = &byte, *out = reinterpret_cast<char*>(&code_points_[i]);
      size_t in_left = 1, out_left = sizeof(char32_t);
      iconv(converter, &in, &in_left, &out, &out_left);
      iconv(converter, nullptr, nullptr, &out, &out_left);  // It may wait for an accent.
    }
    iconv_close(converter);
  }

  bool is_utf8() const { return name_ == "UTF8"; }
  bool converts() const { return converts_; }

  void Validate(Text bytes) const {
    if (is_utf8()) return ValidateUtf8(bytes);
    if (bytes.find('\0') == Text::npos) return;
    throw SqlError(SqlState::kCharacterNotInRepertoire,
                   "invalid byte sequence for encoding \"{}\": 0x00", name_);
  }

  std::string ToUtf8(Text bytes) const {
    Validate(bytes);
    std::string text = converts_ ? "" : std::string(bytes);
    if (!converts_ && !is_utf8()) ValidateUtf8(bytes);
    for (size_t i = 0; converts_ && i < bytes.size(); ++i) {
      const auto byte = static_cast<uint8_t>(bytes[i]);
      const char32_t code_point = byte < 0x80 ? byte : code_points_[byte - 0x80];
      if (code_point == 0) ThrowUntranslatable(bytes.substr(i, 1), name_, "UTF8");
      AppendCodePoint(code_point, text);
    }
    return text;
  }

  void AppendFromUtf8(Text text, StringBuilder& builder) const {
    if (!converts_) return builder.Append(text);
    char* out = builder.Reserve(text.size());
    while (!text.empty()) {
      const Text character = FirstCharacters(text, 1);
      size_t byte = TakeCodePoint(text);
      if (byte >= 0x80)
        byte = 0x80 + (std::ranges::find(code_points_, byte) - code_points_.begin());
      if (byte > UINT8_MAX) ThrowUntranslatable(character, "UTF8", name_);
      *out++ = static_cast<char>(byte);
    }
    builder.Commit(out);
  }

 private:
  Text name_;
  bool converts_;
  std::array<char32_t, 128> code_points_{};  // Of the bytes past ASCII, or 0.
};

const CharacterEncoding& Named(const Call& call, Text name, Text role) {
  return *CompiledTexts<const CharacterEncoding*>::Get(
      call, name, [&](Text) { return &CharacterEncoding::Get(name, role); });
}

std::string ConvertFrom(const Call& call, Text bytes, Text encoding) {
  return Named(call, encoding, "source ").ToUtf8(bytes);
}

void ConvertTo(const Call& call, StringBuilder& out, Text text, Text encoding) {
  Named(call, encoding, "destination ").AppendFromUtf8(text, out);
}

void Convert(const Call& call, StringBuilder& out, Text bytes, Text from_name, Text to_name) {
  const CharacterEncoding &from = Named(call, from_name, "source "),
                          &to = Named(call, to_name, "destination ");
  const auto is_raw = [](const CharacterEncoding& encoding) {
    return !encoding.converts() && !encoding.is_utf8();
  };
  if (&from != &to && !is_raw(from) && !is_raw(to))
    return to.AppendFromUtf8(from.ToUtf8(bytes), out);
  from.Validate(bytes);
  to.Validate(bytes);
  out.Append(bytes);
}

int64_t LengthIn(const Call& call, Text bytes, Text name) {
  const CharacterEncoding& encoding = Named(call, name, "");
  encoding.Validate(bytes);
  return static_cast<int64_t>(encoding.is_utf8() ? CountCharacters(bytes) : bytes.size());
}

std::string DatabaseEncoding() { return "UTF8"; }

}  // namespace

void RegisterCharacterEncodings(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(registry, {{"convert", {kBytea, kName, kName}, kBytea, Rowwise<Convert>, kStable},
                        {"convert_from", {kBytea, kName}, kText, Rowwise<ConvertFrom>, kStable},
                        {"convert_to", {kText, kName}, kBytea, Rowwise<ConvertTo>, kStable},
                        {"length", {kBytea, kName}, kInt4, Rowwise<LengthIn>, kStable},
                        {"getdatabaseencoding", {}, kName, Rowwise<DatabaseEncoding>, kStable}});
}

}  // namespace threescore
