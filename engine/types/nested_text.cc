#include "engine/types/nested_text.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/types/scan.h"

namespace threescore {
namespace {

bool SpellsNull(std::string_view text) { return text.size() == 4 && LowerAscii(text) == "null"; }

class ArrayReader {
 public:
  ArrayReader(std::string_view text, const ItemSink& sink) : text_(text), rest_(text), sink_(sink) {
    lengths_.fill(kNotSeen);
  }

  ArrayShape Read() {
    const ArrayShape declared = ReadBounds();
    if (!TakeToken('{')) {
      Fail(declared.dimensions > 0 ? "Array contents must start with \"{\"."
                                   : "Array value must start with \"{\" or dimension information.");
    }
    ReadLevel(0);
    if (!TrimSpaces(rest_).empty()) Fail("Junk after closing right brace.");
    ArrayShape shape;
    for (int i = 0; i < dimensions_; ++i) shape.AddDimension(lengths_[i]);
    if (shape.ElementCount() == 0) shape = {};
    if (declared.dimensions == 0) return shape;
    if (declared.lengths != shape.lengths) {
      Fail("Specified array dimensions do not match array contents.");
    }
    return declared;
  }

 private:
  static constexpr int64_t kNotSeen = -1;

  [[noreturn]] void Fail(std::string_view detail) const {
    throw SqlError(SqlState::kInvalidTextRepresentation, "malformed array literal: \"{}\"", text_)
        .Detail("{}", detail);
  }

  [[noreturn]] void FailAsRagged() const {
    Fail("Multidimensional arrays must have sub-arrays with matching dimensions.");
  }

  char Peek() const {
    if (rest_.empty()) Fail("Unexpected end of input.");
    return rest_[0];
  }

  bool TakeToken(char token) {
    TakeWhile(rest_, IsSpace);
    return TakeChar(rest_, token);
  }

  int64_t ReadBound(std::string_view if_missing) {
    const bool negative = TakeSign(rest_);
    const std::string_view digits = TakeDigits(rest_);
    if (digits.empty()) Fail(if_missing);
    const Int128 bound = negative ? -DigitsValue(digits) : DigitsValue(digits);
    return static_cast<int64_t>(std::clamp<Int128>(bound, INT32_MIN, INT32_MAX));
  }

  ArrayShape ReadBounds() {
    ArrayShape shape;
    while (TakeToken('[')) {
      int64_t lower = 1;
      int64_t upper = ReadBound("\"[\" must introduce explicitly-specified array dimensions.");
      if (TakeChar(rest_, ':')) {
        lower = std::exchange(upper, ReadBound("Missing array dimension value."));
      }
      if (!TakeChar(rest_, ']')) Fail("Missing \"]\" after array dimensions.");
      if (upper < lower) {
        throw SqlError(SqlState::kArraySubscriptError,
                       "upper bound cannot be less than lower bound");
      }
      shape.AddDimension(upper - lower + 1, lower);
    }
    if (shape.dimensions > 0 && !TakeChar(rest_, '='))
      Fail("Missing \"=\" after array dimensions.");
    return shape;
  }

  // Starts after the opening brace.
  void ReadLevel(int depth) {
    CheckDimensionCount(depth + 1);
    TakeWhile(rest_, IsSpace);
    const bool is_innermost = Peek() != '{';
    if (is_innermost && dimensions_ == 0) dimensions_ = depth + 1;
    if (is_innermost && dimensions_ != depth + 1) FailAsRagged();
    int64_t length = 0;
    if (depth > 0 || !TakeChar(rest_, '}')) {
      do {
        ++length;
        if (is_innermost) {
          ReadElement();
        } else if (TakeToken('{')) {
          ReadLevel(depth + 1);
        } else {
          FailAtNext();
        }
      } while (TakeToken(','));
      if (!TakeChar(rest_, '}')) FailAtNext();
    }
    if (lengths_[depth] != kNotSeen && lengths_[depth] != length) FailAsRagged();
    lengths_[depth] = length;
  }

  [[noreturn]] void FailAtNext() const {
    if (std::string_view(",{}\\").find(Peek()) == std::string_view::npos) {
      Fail("Unexpected array element.");
    }
    Fail(fmt::format("Unexpected \"{}\" character.", Peek()));
  }

  void ReadElement() {
    const bool quoted = TakeToken('"');
    const auto ends = [quoted](char c) {
      return c == '"' || (!quoted && (c == ',' || c == '{' || c == '}'));
    };
    element_.clear();
    size_t significant = 0;
    bool literal = quoted;
    while (!ends(Peek())) {
      const bool escaped = TakeChar(rest_, '\\');
      element_ += Peek();
      rest_.remove_prefix(1);
      if (quoted || escaped || !IsSpace(element_.back())) significant = element_.size();
      literal |= escaped;
    }
    if (quoted) rest_.remove_prefix(1);
    if (!quoted && element_.empty()) FailAtNext();
    element_.resize(significant);
    sink_(!literal && SpellsNull(element_) ? std::nullopt : ItemText(element_));
  }

  std::string_view text_, rest_;
  const ItemSink& sink_;
  std::string element_;
  int dimensions_ = 0;  // Known at the first element.
  std::array<int64_t, kMaxArrayDimensions> lengths_;
};

// In an array a backslash escapes quotes and backslashes; in a record they are doubled.
void AppendItem(std::string_view text, bool in_array, std::string& out) {
  const char open = in_array ? '{' : '(', close = in_array ? '}' : ')';
  const auto is_special = [=](char c) {
    return c == '"' || c == '\\' || c == ',' || c == open || c == close || IsSpace(c);
  };
  if (!text.empty() && std::ranges::none_of(text, is_special) && !(in_array && SpellsNull(text))) {
    out += text;
  } else {
    out += '"';
    for (const char c : text) {
      if (c == '"' || c == '\\') out += in_array ? '\\' : c;
      out += c;
    }
    out += '"';
  }
  // Each level of nested records doubles the quotes.
  constexpr size_t kMaxBytes = size_t{1} << 30;
  if (out.size() > kMaxBytes) {
    throw SqlError(SqlState::kProgramLimitExceeded, "text of an array or record exceeds 1 GB");
  }
}

void JoinLevel(const ArrayShape& shape, int depth, const ItemSource& source, size_t& next,
               std::string& out) {
  out += '{';
  for (int32_t i = 0; i < shape.lengths[depth]; ++i) {
    if (i > 0) out += ',';
    if (depth + 1 < shape.dimensions) {
      JoinLevel(shape, depth + 1, source, next, out);
    } else if (const ItemText item = source(next++)) {
      AppendItem(*item, /*in_array=*/true, out);
    } else {
      out += "NULL";
    }
  }
  out += '}';
}

ItemSource TextsOf(const Type& type, const Value& nested, const FormatSettings& settings) {
  return [&, text = std::string()](size_t index) mutable -> ItemText {
    const Value& item = nested.items()[index];
    if (item.is_null()) return std::nullopt;
    text.clear();
    AppendText((*type.children)[type.id == TypeId::kArray ? 0 : index], item, settings, text);
    return text;
  };
}

}  // namespace

ArrayShape SplitArrayText(std::string_view text, const ItemSink& sink) {
  return ArrayReader(text, sink).Read();
}

void SplitRecordText(std::string_view text, size_t fields, const ItemSink& sink) {
  const auto require = [&](bool condition, std::string_view detail) {
    if (condition) return;
    throw SqlError(SqlState::kInvalidTextRepresentation, "malformed record literal: \"{}\"", text)
        .Detail("{}", detail);
  };
  std::string_view rest = text;
  const auto peek = [&] {
    require(!rest.empty(), "Unexpected end of input.");
    return rest[0];
  };
  TakeWhile(rest, IsSpace);
  require(TakeChar(rest, '('), "Missing left parenthesis.");
  std::string field;
  for (size_t i = 0; i < fields; ++i) {
    require(i == 0 || TakeChar(rest, ','), "Too few columns.");
    const size_t before = rest.size();
    field.clear();
    for (bool quoted = false; quoted || (peek() != ',' && peek() != ')');) {
      if (TakeChar(rest, '"') && !(quoted && rest.starts_with('"'))) {
        quoted = !quoted;
        continue;
      }
      TakeChar(rest, '\\');
      field += peek();
      rest.remove_prefix(1);
    }
    sink(rest.size() == before ? std::nullopt : ItemText(field));
  }
  require(TakeChar(rest, ')'), "Too many columns.");
  require(TrimSpaces(rest).empty(), "Junk after right parenthesis.");
}

void JoinArrayText(const ArrayShape& shape, const ItemSource& source, std::string& out) {
  if (std::count(shape.lowers.begin(), shape.lowers.end(), 1) < shape.dimensions) {
    out += shape.ToString() + '=';
  }
  size_t next = 0;
  JoinLevel(shape, 0, source, next, out);
}

void JoinRecordText(size_t fields, const ItemSource& source, std::string& out) {
  out += '(';
  for (size_t i = 0; i < fields; ++i) {
    if (i > 0) out += ',';
    if (const ItemText field = source(i)) AppendItem(*field, /*in_array=*/false, out);
  }
  out += ')';
}

Value ParseArray(const Type& type, std::string_view text, const FormatSettings& settings) {
  // An error in the braces comes before one in an element.
  const ArrayShape shape = SplitArrayText(text, [](ItemText) {});
  std::vector<Value> items;
  SplitArrayText(text, [&](ItemText item) {
    items.push_back(item ? ParseText(type.element(), *item, settings) : Value());
  });
  return Value(std::move(items), shape.Encode());
}

Value ParseRecord(const Type& type, std::string_view text, const FormatSettings& settings) {
  if (type.children == nullptr) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "input of anonymous composite types is not implemented");
  }
  std::vector<Value> fields;
  SplitRecordText(text, type.children->size(), [&](ItemText field) {
    fields.push_back(field ? ParseText((*type.children)[fields.size()], *field, settings)
                           : Value());
  });
  return Value(std::move(fields));
}

void AppendArray(const Type& type, const Value& array, const FormatSettings& settings,
                 std::string& out) {
  JoinArrayText(ArrayShape::Decode(array.shape(), array.items().size()),
                TextsOf(type, array, settings), out);
}

void AppendRecord(const Type& type, const Value& record, const FormatSettings& settings,
                  std::string& out) {
  JoinRecordText(record.items().size(), TextsOf(type, record, settings), out);
}

}  // namespace threescore
