#include "protocol/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>
#include <stdexcept>

namespace threescore::protocol {
namespace {

const unsigned char* In(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* Out(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

void Require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("a cryptographic operation failed in OpenSSL");
}

}  // namespace

std::string RandomBytes(size_t count) {
  std::string bytes(count, '\0');
  Require(RAND_bytes(Out(bytes), static_cast<int>(count)) == 1);
  return bytes;
}

std::string Sha256(std::string_view data) {
  std::string digest(kSha256Bytes, '\0');
  Require(SHA256(In(data), data.size(), Out(digest)) != nullptr);
  return digest;
}

std::string HmacSha256(std::string_view key, std::string_view data) {
  std::string digest(kSha256Bytes, '\0');
  Require(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), In(data), data.size(),
               Out(digest), nullptr) != nullptr);
  return digest;
}

std::string Pbkdf2Sha256(std::string_view password, std::string_view salt, int iterations) {
  std::string key(kSha256Bytes, '\0');
  Require(PKCS5_PBKDF2_HMAC(password.data(), static_cast<int>(password.size()), In(salt),
                            static_cast<int>(salt.size()), iterations, EVP_sha256(), kSha256Bytes,
                            Out(key)) == 1);
  return key;
}

bool SecretsEqual(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string ToBase64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(Out(text), In(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::optional<std::string> FromBase64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  // OpenSSL counts the padding as decoded bytes.
  const auto length = EVP_DecodeBlock(Out(bytes), In(text), static_cast<int>(text.size())) -
                      std::ranges::count(text, '=');
  if (length < 0) return std::nullopt;
  bytes.resize(length);
  if (ToBase64(bytes) != text) return std::nullopt;
  return bytes;
}

}  // namespace threescore::protocol
