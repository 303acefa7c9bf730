// normalize, IS NORMALIZED and unistr.
#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>

#include <charconv>

#include "engine/functions/parameters.h"
#include "engine/types/scan.h"
#include "engine/types/utf8.h"

namespace threescore {
namespace {

using Text = std::string_view;

struct NormalForm {
  explicit NormalForm(Text name) {
    const std::string lower = LowerAscii(name);
    if (lower != "nfc" && lower != "nfd" && lower != "nfkc" && lower != "nfkd") {
      throw SqlError(SqlState::kInvalidParameterValue, "invalid normalization form: {}", name);
    }
    UErrorCode status = U_ZERO_ERROR;
    normalizer = icu::Normalizer2::getInstance(
        nullptr, lower.size() == 3 ? "nfc" : "nfkc",
        lower.ends_with('c') ? UNORM2_COMPOSE : UNORM2_DECOMPOSE, status);
    CHECK(U_SUCCESS(status));
  }

  const icu::Normalizer2* normalizer;
};

class BuilderSink : public icu::ByteSink {
 public:
  explicit BuilderSink(StringBuilder& builder) : builder_(builder) {}
  void Append(const char* bytes, int32_t count) override {
    builder_.Append({bytes, static_cast<size_t>(count)});
  }

 private:
  StringBuilder& builder_;
};

void Normalize(StringBuilder& out, Polling, Text text, const Compiled<NormalForm>& form) {
  BuilderSink sink(out);
  UErrorCode status = U_ZERO_ERROR;
  form.normalizer->normalizeUTF8(0, text, sink, nullptr, status);
  CHECK(U_SUCCESS(status));
}

bool IsNormalized(Text text, const Compiled<NormalForm>& form) {
  UErrorCode status = U_ZERO_ERROR;
  return form.normalizer->isNormalizedUTF8(text, status) != 0;
}

// After the backslash: XXXX, uXXXX, +XXXXXX or UXXXXXXXX.
char32_t TakeEscapedCodePoint(Text& text) {
  const size_t digits = TakeChar(text, 'u')   ? 4
                        : TakeChar(text, '+') ? 6
                        : TakeChar(text, 'U') ? 8
                                              : 4;
  const Text hex = text.substr(0, digits);
  uint32_t code_point = 0;
  if (hex.size() < digits ||
      std::from_chars(hex.begin(), hex.end(), code_point, 16).ptr != hex.end()) {
    throw SqlError(SqlState::kSyntaxError, "invalid Unicode escape")
        .Hint(R"(Unicode escapes must be \XXXX, \+XXXXXX, \uXXXX, or \UXXXXXXXX.)");
  }
  if (code_point == 0 || code_point > 0x10ffff) {
    throw SqlError(SqlState::kInvalidParameterValue, "invalid Unicode code point: {:04X}",
                   code_point);
  }
  text.remove_prefix(digits);
  return code_point;
}

std::string Unescape(Text text) {
  const auto is_half = [](char32_t c, char32_t first) { return c >= first && c < first + 0x400; };
  std::string plain;
  while (plain += TakeWhile(text, [](char c) { return c != '\\'; }), TakeChar(text, '\\')) {
    char32_t code_point = TakeChar(text, '\\') ? '\\' : TakeEscapedCodePoint(text);
    if (is_half(code_point, 0xd800) || is_half(code_point, 0xdc00)) {
      const bool paired = code_point < 0xdc00 && TakeChar(text, '\\') && !text.starts_with('\\');
      const char32_t second = paired ? TakeEscapedCodePoint(text) : 0;
      if (!is_half(second, 0xdc00))
        throw SqlError(SqlState::kSyntaxError, "invalid Unicode surrogate pair");
      code_point = 0x10000 + ((code_point & 0x3ff) << 10 | (second & 0x3ff));
    }
    AppendCodePoint(code_point, plain);
  }
  return plain;
}

}  // namespace

void RegisterUnicodeFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  const auto add = [&](std::string name, TypeId result, auto run) {
    registry.Add(ScalarFunction{{std::move(name), {kText, kText}, result}, run}).defaults = {
        Value(std::string("NFC"))};
  };
  add("normalize", kText, Rowwise<Normalize>);
  add("is_normalized", kBool, Rowwise<IsNormalized>);
  AddScalars(registry, {{"unistr", {kText}, kText, Rowwise<Unescape>}});
}

}  // namespace threescore
