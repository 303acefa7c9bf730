// md5 and the SHA-2 digests.
#include <openssl/evp.h>

#include "engine/functions/rowwise.h"
#include "engine/types/bytes_text.h"

namespace threescore {
namespace {

// One context serves all rows: making one, or naming the algorithm, costs more than a short digest.
Vector Digests(const Call& call, const char* name, bool as_hex) {
  const std::unique_ptr<EVP_MD, decltype(&EVP_MD_free)> algorithm(
      EVP_MD_fetch(nullptr, name, nullptr), EVP_MD_free);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  if (algorithm == nullptr || context == nullptr) {
    throw SqlError(SqlState::kInternalError, "could not compute {} hash", name);
  }
  const size_t size = EVP_MD_get_size(algorithm.get());
  StringBuilder out(call.rows, call.rows * size * (as_hex ? 2 : 1));
  for (size_t row = 0; row < call.rows; out.EndRow(), ++row) {
    if (IsNullRow(call, row)) continue;
    call.environment.CheckCancelled();
    const std::string_view bytes = StringAt(call.arguments[0], row);
    unsigned char digest[EVP_MAX_MD_SIZE];
    CHECK(EVP_DigestInit_ex2(context.get(), algorithm.get(), nullptr) == 1 &&
          EVP_DigestUpdate(context.get(), bytes.data(), bytes.size()) == 1 &&
          EVP_DigestFinal_ex(context.get(), digest, nullptr) == 1);
    const std::string_view raw(reinterpret_cast<const char*>(digest), size);
    as_hex ? out.Commit(WriteHex(raw, out.Reserve(2 * size))) : out.Append(raw);
  }
  return out.Finish();
}

Vector Md5(const Call& call) { return Digests(call, "MD5", /*as_hex=*/true); }

template <int Bits>
Vector Sha(const Call& call) {
  return Digests(call, fmt::format("SHA{}", Bits).c_str(), /*as_hex=*/false);
}

}  // namespace

void RegisterDigests(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(registry, {{"md5", {kText}, kText, Md5},
                        {"md5", {kBytea}, kText, Md5},
                        {"sha224", {kBytea}, kBytea, Sha<224>},
                        {"sha256", {kBytea}, kBytea, Sha<256>},
                        {"sha384", {kBytea}, kBytea, Sha<384>},
                        {"sha512", {kBytea}, kBytea, Sha<512>}});
}

}  // namespace threescore
