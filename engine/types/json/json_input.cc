#include "engine/types/json/json_input.h"

#include <simdjson.h>

#include <cstring>

#include "engine/base/error.h"

namespace threescore {
namespace {

namespace ondemand = simdjson::ondemand;

struct Parsers {
  simdjson::dom::parser validator;
  ondemand::parser reader;
  std::string padded;
  std::vector<uint8_t> unescaped;
};

// A parser keeps its buffers, so a thread keeps one only for short texts.
template <typename Use>
bool WithParsers(std::string_view text, const Use& use) {
  constexpr size_t kMaxKeptBytes = size_t{1} << 16;
  if (text.size() > kMaxKeptBytes) {
    Parsers own;
    return use(own);
  }
  thread_local Parsers kept;
  return use(kept);
}

// Copies values from simdjson to a builder. Each step returns false at an error.
class Copier {
 public:
  Copier(std::string_view text, Parsers& parsers, JsonbBuilder& builder)
      : parser_(parsers.reader),
        unescaped_(parsers.unescaped),
        builder_(builder),
        has_escapes_(text.find('\\') != std::string_view::npos) {
    if (has_escapes_) unescaped_.resize(text.size() + simdjson::SIMDJSON_PADDING);
  }

  bool Copy(ondemand::value& value) {
    std::string_view token = value.raw_json_token();
    if (token.starts_with('[')) return CopyArray(value);
    if (token.starts_with('{')) return CopyObject(value);
    if (token.starts_with('"')) {
      if (!ReadString(value.get_raw_json_string(), token)) return false;
      builder_.String(token);
      return true;
    }
    // Numbers are taken as text, since simdjson would round them.
    while (!token.empty() && IsJsonSpace(token.back())) token.remove_suffix(1);
    if (IsJsonNumber(token)) {
      builder_.Number(token);
    } else if (token == "true" || token == "false") {
      builder_.Bool(token == "true");
    } else {
      builder_.Null();
      return token == "null";
    }
    return true;
  }

 private:
  bool ReadString(simdjson::simdjson_result<ondemand::raw_json_string> raw,
                  std::string_view& string) {
    if (raw.error() != simdjson::SUCCESS) return false;
    const char* const start = raw.value_unsafe().raw();
    if (!has_escapes_) {
      string = {start, std::strchr(start, '"')};
      return true;
    }
    uint8_t* out = unescaped_.data();
    return parser_.unescape(raw.value_unsafe(), out).get(string) == simdjson::SUCCESS &&
           string.find('\0') == std::string_view::npos;
  }

  bool CopyArray(ondemand::value& array) {
    builder_.Begin(JsonKind::kArray);
    ondemand::array elements;
    if (array.get_array().get(elements) != simdjson::SUCCESS) return false;
    for (auto element : elements) {
      if (element.error() != simdjson::SUCCESS || !Copy(element.value_unsafe())) return false;
    }
    builder_.End();
    return true;
  }

  bool CopyObject(ondemand::value& object) {
    builder_.Begin(JsonKind::kObject);
    ondemand::object members;
    if (object.get_object().get(members) != simdjson::SUCCESS) return false;
    for (auto member : members) {
      std::string_view key;
      if (!ReadString(member.key(), key)) return false;
      builder_.Key(key);
      if (!Copy(member.value_unsafe().value())) return false;
    }
    builder_.End();
    return true;
  }

  const ondemand::parser& parser_;
  std::vector<uint8_t>& unescaped_;
  JsonbBuilder& builder_;
  const bool has_escapes_;
};

// The text is put in brackets, since simdjson reads a scalar at the top in other ways.
bool TryReadJsonb(std::string_view text, Parsers& parsers, JsonbBuilder& builder) {
  std::string& padded = parsers.padded;
  ((padded = '[') += text) += ']';
  const size_t size = padded.size();
  padded.append(simdjson::SIMDJSON_PADDING, ' ');
  ondemand::document document;
  ondemand::array values;
  if (parsers.reader.iterate(padded.data(), size, padded.size()).get(document) !=
          simdjson::SUCCESS ||
      document.get_array().get(values) != simdjson::SUCCESS) {
    return false;
  }
  Copier copier(text, parsers, builder);
  size_t count = 0;
  for (auto value : values) {
    if (++count > 1 || value.error() != simdjson::SUCCESS || !copier.Copy(value.value_unsafe()))
      return false;
  }
  return count == 1 && document.current_location().error() == simdjson::OUT_OF_BOUNDS;
}

}  // namespace

void ValidateJson(std::string_view text) {
  const auto validate = [&](Parsers& parsers) {
    parsers.padded.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
    return parsers.validator.parse(parsers.padded.data(), text.size(), /*realloc_if_needed=*/false)
               .error() == simdjson::SUCCESS;
  };
  // simdjson also refuses numbers beyond a double's range.
  if (!WithParsers(text, validate)) CheckJsonSyntax(text, JsonEscapes::kAny);
}

void ReadJsonb(std::string_view text, JsonbBuilder& builder) {
  if (WithParsers(text, [&](Parsers& parsers) { return TryReadJsonb(text, parsers, builder); }))
    return;
  CheckJsonSyntax(text, JsonEscapes::kOnlyText);
  throw std::bad_alloc();  // The only other reason that simdjson has.
}

}  // namespace threescore
