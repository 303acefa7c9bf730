// The few primitives that logging in needs, from OpenSSL. Strings hold raw bytes.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace threescore::protocol {

inline constexpr size_t kSha256Bytes = 32;

std::string RandomBytes(size_t count);
std::string Sha256(std::string_view data);
std::string HmacSha256(std::string_view key, std::string_view data);
std::string Pbkdf2Sha256(std::string_view password, std::string_view salt, int iterations);
// Takes the same time wherever the two differ.
bool SecretsEqual(std::string_view a, std::string_view b);

std::string ToBase64(std::string_view bytes);
// Nullopt unless `text` is just what ToBase64 would give.
std::optional<std::string> FromBase64(std::string_view text);

}  // namespace threescore::protocol
