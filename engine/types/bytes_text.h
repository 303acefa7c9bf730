// The text forms of the types that are raw bytes: bytea, uuid and "char".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace threescore {

std::string ParseBytea(std::string_view text);
// The two forms of a bytea: after its \x, and with octal escapes.
std::string ParseHex(std::string_view text);
std::string ParseEscaped(std::string_view text);
std::string ParseUuid(std::string_view text);
uint8_t ParseChar(std::string_view text);

// Zero and the bytes past ASCII are always escaped.
void AppendEscaped(std::string_view bytes, bool escape_controls, std::string& out);
// In lower case.
char* WriteHex(std::string_view bytes, char* out);
void AppendHex(std::string_view bytes, std::string& out);
void AppendUuid(std::string_view bytes, std::string& out);
void AppendChar(uint8_t byte, std::string& out);

}  // namespace threescore
