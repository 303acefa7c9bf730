// What json and jsonb share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace threescore {

// In the order in which jsonb sorts.
enum class JsonKind : uint8_t { kNull, kString, kNumber, kBoolean, kArray, kObject };

constexpr bool IsContainer(JsonKind kind) { return kind >= JsonKind::kArray; }
// As json_typeof says it.
std::string_view JsonKindName(JsonKind kind);

constexpr bool IsJsonSpace(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }
bool IsJsonNumber(std::string_view token);

// Every function that recurses into a value calls this. Throws 54001.
inline constexpr int kMaxJsonDepth = 1000;
void CheckJsonDepth(int depth);

// With quotes and escapes.
void AppendJsonString(std::string_view string, std::string& out);
// Takes what is between the quotes of a valid string. Throws 22P02 for half a surrogate pair, and
// 22P05 for \u0000.
void AppendUnescaped(std::string_view escaped, std::string& out);

}  // namespace threescore
