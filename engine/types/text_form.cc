// Sends each type to the code for its text form.
#include "engine/types/text_form.h"

#include "engine/base/error.h"
#include "engine/types/acl_item.h"
#include "engine/types/bit_string.h"
#include "engine/types/bytes_text.h"
#include "engine/types/catalog_types.h"
#include "engine/types/datetime_text.h"
#include "engine/types/enum_labels.h"
#include "engine/types/inet.h"
#include "engine/types/json/json_forms.h"
#include "engine/types/nested_text.h"
#include "engine/types/number_text.h"
#include "engine/types/scan.h"
#include "engine/types/short_text.h"
#include "engine/types/typmod.h"

namespace threescore {
namespace {

// Any beginning of one of the words will do, except "o".
bool ParseBool(std::string_view text) {
  constexpr std::pair<std::string_view, bool> kWords[] = {
      {"true", true},   {"yes", true}, {"on", true},   {"1", true},
      {"false", false}, {"no", false}, {"off", false}, {"0", false}};
  const std::string given = LowerAscii(TrimSpaces(text));
  for (const auto& [word, truth] : kWords) {
    if (word.starts_with(given) && !given.empty() && given != "o") return truth;
  }
  ThrowInvalidSyntax(TypeId::kBool, text);
}

int64_t HeldIn(const Value& value, int64_t) { return value.integer(); }
double HeldIn(const Value& value, double) { return value.real(); }
Interval HeldIn(const Value& value, Interval) { return value.interval(); }

Value ParseUnconstrained(const Type& type, std::string_view text, const FormatSettings& settings) {
  using enum TypeId;
  const TypeId id = type.id;
  if (IsText(id) || id == kUnknown) return Value(std::string(text));
  if (IsInteger(id) || id == kOid) return Value(ParseInteger(id, text));
  if (IsFloat(id)) return Value(ParseFloat(id, text));
  if (InfoOf(id).category == 'D') return Value(ParseDateTime(id, text, settings));
  if (id == kNumeric) return Value(Numeric::Parse(text));
  if (id == kBool) return Value::Bool(ParseBool(text));
  if (id == kInterval) return Value(ParseInterval(text, type.typmod, settings.interval_style));
  if (id == kChar) return Value(int64_t{ParseChar(text)});
  if (id == kBytea) return Value(ParseBytea(text));
  if (id == kUuid) return Value(ParseUuid(text));
  if (IsJsonType(id)) return Value(std::string(JsonReader(id).Read(text)));
  if (id == kEnum) return Value(ParseEnum(type, text));
  if (IsBitString(id)) return Value(ParseBits(text));
  if (IsNetworkAddress(id)) return Value(ParseInet(id, text).ToHeld());
  if (id == kVoid) return Value(int64_t{0});
  if (id == kAclItem) return Value(AclItemParts::Parse(text).ToString());
  if (IsCatalogType(type)) return ParseCatalogType(type, text, settings);
  if (id == kArray && type.children != nullptr) return ParseArray(type, text, settings);
  if (id == kRecord) return ParseRecord(type, text, settings);
  throw NotSupported(fmt::format("input of type {}", type.ToString()));
}

}  // namespace

Value ParseText(const Type& type, std::string_view text, const FormatSettings& settings) {
  return ApplyTypmod(type, ParseUnconstrained(type, text, settings));
}

void AppendText(const Type& type, const Value& value, const FormatSettings& settings,
                std::string& out) {
  using enum TypeId;
  const auto append_short = [&]<typename Held>(Held, const auto& write) {
    char text[kMaxWrittenBytes];
    out.append(text, write(HeldIn(value, Held{}), text));
  };
  if (VisitShortTextWriter(type.id, settings, append_short) || type.id == kVoid) return;
  if (IsCatalogType(type)) return AppendCatalogType(type, value, settings, out);
  if (type.id == kArray) return AppendArray(type, value, settings, out);
  if (type.id == kRecord) return AppendRecord(type, value, settings, out);
  if (type.id == kChar) return AppendChar(value.integer(), out);
  if (type.id == kBytea && settings.bytea_escape) return AppendEscaped(value.string(), true, out);
  if (type.id == kBytea) return AppendHex(value.string(), out += "\\x");
  if (IsJsonType(type.id)) return AppendJsonText(type.id, value.string(), out);
  if (type.id == kUuid) return AppendUuid(value.string(), out);
  if (type.id == kEnum) {
    out += EnumText(type, value.integer());
  } else if (IsNetworkAddress(type.id)) {
    out += InetText(type.id, Inet::FromHeld(value.string()));
  } else {
    out += type.id == kNumeric ? value.numeric().ToString() : value.string();
  }
}

}  // namespace threescore
