#include "engine/types/catalog_types.h"

#include <algorithm>
#include <charconv>
#include <iterator>

#include "engine/base/error.h"
#include "engine/types/array_shape.h"
#include "engine/types/number_text.h"
#include "engine/types/scan.h"
#include "engine/types/type_definition.h"

namespace threescore {
namespace {

using enum TypeId;

// How an alias spells that there is no object. An operator could be called "-".
std::string_view NoObject(TypeId alias) {
  return alias == kRegoper || alias == kRegoperator ? "0" : "-";
}

// Takes the number and then `separator` off the front of `rest`, unless either is not there.
template <typename T>
bool TakeNumber(std::string_view& rest, T& number, int base, std::string_view separator) {
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number, base);
  rest = {end, rest.end()};
  if (error != std::errc() || !rest.starts_with(separator)) return false;
  rest.remove_prefix(separator.size());
  return true;
}

int64_t ParseTid(std::string_view text) {
  std::string_view rest = TrimSpaces(text);
  uint32_t block = 0;
  uint16_t offset = 0;
  if (!rest.starts_with('(')) ThrowInvalidSyntax(kTid, text);
  rest = TrimSpaces(rest.substr(1));
  if (!TakeNumber(rest, block, 10, ",")) ThrowInvalidSyntax(kTid, text);
  rest = TrimSpaces(rest);
  if (!TakeNumber(rest, offset, 10, ")")) ThrowInvalidSyntax(kTid, text);
  return int64_t{block} << 16 | offset;
}

int64_t ParseLsn(std::string_view text) {
  std::string_view rest = text;
  uint32_t high = 0, low = 0;
  if (!TakeNumber(rest, high, 16, "/") || !TakeNumber(rest, low, 16, "") || !rest.empty()) {
    ThrowInvalidSyntax(kPgLsn, text);
  }
  return FlipSign(uint64_t{high} << 32 | low);
}

// As in PostgreSQL, whatever is no number is 0.
uint64_t ParseCounter(std::string_view text) {
  return std::strtoull(std::string(text).c_str(), nullptr, 0);
}

int64_t ParseAlias(TypeId alias, std::string_view text, const OidNames* names) {
  if (text == NoObject(alias)) return 0;
  if (SpellsOid(alias, text)) return ParseInteger(kOid, text);
  if (names == nullptr)
    throw NotSupported(fmt::format("a name of type {} here", InfoOf(alias).name));
  return names->OidOf(alias, text);
}

Value ParseVector(TypeId element, std::string_view text) {
  std::vector<Value> items;
  while (!(text = TrimSpaces(text)).empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(" \t\n\r"));
    items.emplace_back(ParseInteger(element, word));
    text.remove_prefix(word.size());
  }
  return ZeroBased(std::move(items));
}

}  // namespace

bool IsCatalogType(const Type& type) {
  const TypeId id = type.id;
  return IsOidAlias(id) || IsCatalogVector(type) || id == kTid || id == kXid || id == kCid ||
         id == kXid8 || id == kPgLsn;
}

bool SpellsOid(TypeId alias, std::string_view text) {
  return text == NoObject(alias) ||
         (!text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos);
}

Value ParseCatalogType(const Type& type, std::string_view text, const FormatSettings& settings) {
  if (type.id == kArray) return ParseVector(type.element().id, text);
  if (type.id == kTid) return Value(ParseTid(text));
  if (type.id == kPgLsn) return Value(ParseLsn(text));
  if (type.id == kXid8) return Value(FlipSign(ParseCounter(text)));
  if (IsOidAlias(type.id)) return Value(ParseAlias(type.id, text, settings.names.get()));
  return Value(int64_t{static_cast<uint32_t>(ParseCounter(text))});
}

void AppendCatalogType(const Type& type, const Value& value, const FormatSettings& settings,
                       std::string& out) {
  if (type.id == kArray) {
    for (const char* separator = ""; const Value& item : value.items()) {
      out +=
          fmt::format("{}{}", std::exchange(separator, " "), item.is_null() ? 0 : item.integer());
    }
    return;
  }
  const int64_t held = value.integer();
  const auto flipped = static_cast<uint64_t>(FlipSign(held));
  if (type.id == kTid) {
    out += fmt::format("({},{})", held >> 16, held & 0xffff);
  } else if (type.id == kPgLsn) {
    out += fmt::format("{:X}/{:X}", flipped >> 32, static_cast<uint32_t>(flipped));
  } else if (type.id == kXid8) {
    out += fmt::format("{}", flipped);
  } else if (IsOidAlias(type.id) && held == 0) {
    out += NoObject(type.id);
  } else if (IsOidAlias(type.id) && settings.names != nullptr) {
    out += settings.names->NameOf(type.id, held);
  } else {
    out += fmt::format("{}", held);
  }
}

Value ZeroBased(std::vector<Value> items) {
  ArrayShape shape;
  if (!items.empty()) shape.AddDimension(std::ssize(items), 0);
  return Value(std::move(items), shape.Encode());
}

Type AnyArrayOfText() {
  Type type = Type::ArrayOf(kText);
  type.definition = std::make_shared<TypeDefinition>(
      TypeDefinition{static_cast<Oid>(kArray), 0, "anyarray", "anyarray"});
  return type;
}

}  // namespace threescore
