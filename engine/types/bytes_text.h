// The text forms of the types that are raw bytes: bytea, uuid and "char".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace threescore {

std::string ParseBytea(std::string_view text);
std::string ParseUuid(std::string_view text);
uint8_t ParseChar(std::string_view text);

// In lower case.
void AppendHex(std::string_view bytes, std::string& out);
void AppendUuid(std::string_view bytes, std::string& out);
void AppendChar(uint8_t byte, std::string& out);

}  // namespace threescore
