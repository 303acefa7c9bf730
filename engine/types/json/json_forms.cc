#include "engine/types/json/json_forms.h"

#include "engine/base/error.h"
#include "engine/types/json/json_input.h"
#include "engine/types/json/json_path.h"
#include "engine/types/scan.h"
#include "engine/types/text_form.h"

namespace threescore {

constexpr char kBinaryVersion = 1;

std::string_view JsonReader::Read(std::string_view text) {
  if (type_ == TypeId::kJson) {
    ValidateJson(text);
    return text;
  }
  if (type_ == TypeId::kJsonPath) {
    ParseJsonPath(text);
    return text;
  }
  builder_.Clear();
  builder_.AddJson(text);
  return builder_.bytes();
}

void AppendJsonText(TypeId type, std::string_view held, std::string& out) {
  if (type == TypeId::kJsonb) return AppendJsonbText(Jsonb(held), out);
  // A dictionary may have an empty entry for its NULLs.
  if (type == TypeId::kJsonPath && !held.empty()) return AppendJsonPath(ParseJsonPath(held), out);
  out += held;
}

std::string ParseJsonBinary(TypeId type, std::string_view bytes) {
  if (type != TypeId::kJson && !TakeChar(bytes, kBinaryVersion)) {
    throw SqlError(SqlState::kInvalidBinaryRepresentation, "unsupported {} version number",
                   InfoOf(type).name);
  }
  ValidateUtf8(bytes);
  return std::string(JsonReader(type).Read(bytes));
}

void AppendJsonBinary(TypeId type, std::string_view held, std::string& out) {
  if (type != TypeId::kJson) out += kBinaryVersion;
  AppendJsonText(type, held, out);
}

}  // namespace threescore
