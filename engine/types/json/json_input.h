// Reading the text of a json or jsonb. simdjson reads what is valid; a text that it refuses goes to
// CheckJsonSyntax, which has PostgreSQL's errors.
#pragma once

#include <string_view>

#include "engine/types/json/json_writer.h"

namespace threescore {

// Throws unless it is the text of a json.
void ValidateJson(std::string_view text);
// Adds the value to `builder`.
void ReadJsonb(std::string_view text, JsonbBuilder& builder);

// A json may hold escapes that stand for no text, such as \u0000. A jsonb may not.
enum class JsonEscapes : uint8_t { kAny, kOnlyText };
void CheckJsonSyntax(std::string_view text, JsonEscapes escapes);

}  // namespace threescore
