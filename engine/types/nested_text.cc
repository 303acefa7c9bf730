#include "engine/types/nested_text.h"

#include "engine/base/error.h"
#include "engine/types/scan.h"

namespace threescore {
namespace {

bool SpellsNull(std::string_view text) { return text.size() == 4 && LowerAscii(text) == "null"; }

class ArrayReader {
 public:
  explicit ArrayReader(std::string_view text) : text_(text), rest_(TrimSpaces(text)) {}

  std::vector<std::optional<std::string>> ReadElements() {
    if (rest_.starts_with('[')) throw NotSupported("an array with explicit bounds");
    if (!TakeChar(rest_, '{')) Fail("Array value must start with \"{\" or dimension information.");
    TakeWhile(rest_, IsSpace);
    if (rest_.starts_with('{')) throw NotSupported("an array of more than one dimension");
    std::vector<std::optional<std::string>> elements;
    if (!TakeChar(rest_, '}')) {
      do {
        elements.push_back(ReadElement());
      } while (TakeChar(rest_, ','));
      if (!TakeChar(rest_, '}')) Fail("Unexpected array element.");
    }
    if (!rest_.empty()) Fail("Junk after closing right brace.");
    return elements;
  }

 private:
  [[noreturn]] void Fail(std::string_view detail) const {
    throw SqlError(SqlState::kInvalidTextRepresentation, "malformed array literal: \"{}\"", text_)
        .Detail("{}", detail);
  }

  char Peek() const {
    if (rest_.empty()) Fail("Unexpected end of input.");
    return rest_[0];
  }

  // Leaves what follows the element and its blanks.
  std::optional<std::string> ReadElement() {
    TakeWhile(rest_, IsSpace);
    const bool quoted = TakeChar(rest_, '"');
    const std::string_view ends = quoted ? "\"" : ",{}\"";
    std::string element;
    size_t significant = 0;
    bool literal = quoted;
    while (ends.find(Peek()) == std::string_view::npos) {
      const bool escaped = TakeChar(rest_, '\\');
      element += Peek();
      rest_.remove_prefix(1);
      if (quoted || escaped || !IsSpace(element.back())) significant = element.size();
      literal |= escaped;
    }
    if (!quoted && (element.empty() || Peek() == '{')) {
      Fail(fmt::format("Unexpected \"{}\" character.", Peek()));
    }
    if (quoted) TakeWhile(rest_ = rest_.substr(1), IsSpace);
    Peek();
    element.resize(significant);
    return !literal && SpellsNull(element) ? std::nullopt : std::optional(element);
  }

  std::string_view text_, rest_;
};

// In an array a backslash escapes quotes and backslashes; in a record they are doubled.
void AppendItem(const Type& type, const Value& item, bool in_array, const FormatSettings& settings,
                std::string& out) {
  std::string text;
  AppendText(type, item, settings, text);
  const char* const special = in_array ? "\"\\{}, \t\n\r\v\f" : "\"\\(), \t\n\r\v\f";
  if (!text.empty() && text.find_first_of(special) == std::string::npos &&
      !(in_array && SpellsNull(text))) {
    out += text;
    return;
  }
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') out += in_array ? '\\' : c;
    out += c;
  }
  out += '"';
  // Each level of nested records doubles the quotes.
  constexpr size_t kMaxBytes = size_t{1} << 30;
  if (out.size() > kMaxBytes) {
    throw SqlError(SqlState::kProgramLimitExceeded, "text of an array or record exceeds 1 GB");
  }
}

}  // namespace

Value ParseArray(const Type& type, std::string_view text, const FormatSettings& settings) {
  std::vector<Value> items;
  for (const std::optional<std::string>& element : ArrayReader(text).ReadElements()) {
    items.push_back(element ? ParseText(type.element(), *element, settings) : Value());
  }
  return Value(std::move(items));
}

void AppendArray(const Type& type, const Value& array, const FormatSettings& settings,
                 std::string& out) {
  out += '{';
  for (const Value& item : array.items()) {
    if (&item != array.items().data()) out += ',';
    if (item.is_null()) {
      out += "NULL";
    } else {
      AppendItem(type.element(), item, true, settings, out);
    }
  }
  out += '}';
}

void AppendRecord(const Type& type, const Value& record, const FormatSettings& settings,
                  std::string& out) {
  out += '(';
  for (size_t i = 0; i < record.items().size(); ++i) {
    if (i > 0) out += ',';
    const Value& field = record.items()[i];
    if (!field.is_null()) AppendItem((*type.children)[i], field, false, settings, out);
  }
  out += ')';
}

}  // namespace threescore
