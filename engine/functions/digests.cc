// md5 and the SHA-2 digests.
#include <openssl/md5.h>
#include <openssl/sha.h>

#include "engine/functions/rowwise.h"
#include "engine/types/bytes_text.h"

namespace threescore {
namespace {

// The EVP functions that OpenSSL prefers allocate for each digest, which takes as long as hashing a
// short string.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
template <typename Context, auto Init, auto Update, auto Final, size_t kBytes, bool kAsHex = false>
Vector Digests(const Call& call) {
  StringBuilder out(call.rows, call.rows * kBytes * (kAsHex ? 2 : 1));
  for (size_t row = 0; row < call.rows; out.EndRow(), ++row) {
    if (IsNullRow(call, row)) continue;
    call.environment.CheckCancelled();
    const std::string_view bytes = StringAt(call.arguments[0], row);
    Context context;
    unsigned char digest[kBytes];
    CHECK(Init(&context) == 1 && Update(&context, bytes.data(), bytes.size()) == 1 &&
          Final(digest, &context) == 1);
    const std::string_view raw(reinterpret_cast<const char*>(digest), kBytes);
    kAsHex ? out.Commit(WriteHex(raw, out.Reserve(2 * kBytes))) : out.Append(raw);
  }
  return out.Finish();
}

constexpr auto kMd5 = Digests<MD5_CTX, MD5_Init, MD5_Update, MD5_Final, 16, /*kAsHex=*/true>;
constexpr auto kSha224 = Digests<SHA256_CTX, SHA224_Init, SHA224_Update, SHA224_Final, 28>;
constexpr auto kSha256 = Digests<SHA256_CTX, SHA256_Init, SHA256_Update, SHA256_Final, 32>;
constexpr auto kSha384 = Digests<SHA512_CTX, SHA384_Init, SHA384_Update, SHA384_Final, 48>;
constexpr auto kSha512 = Digests<SHA512_CTX, SHA512_Init, SHA512_Update, SHA512_Final, 64>;
#pragma clang diagnostic pop

}  // namespace

void RegisterDigests(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(registry, {{"md5", {kText}, kText, kMd5},
                        {"md5", {kBytea}, kText, kMd5},
                        {"sha224", {kBytea}, kBytea, kSha224},
                        {"sha256", {kBytea}, kBytea, kSha256},
                        {"sha384", {kBytea}, kBytea, kSha384},
                        {"sha512", {kBytea}, kBytea, kSha512}});
}

}  // namespace threescore
