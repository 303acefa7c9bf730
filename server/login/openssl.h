// Owning pointers to OpenSSL's objects, and its errors as text.
#pragma once

#include <openssl/err.h>

#include <memory>
#include <string>
#include <system_error>

namespace threescore::server {

template <typename Object, auto kFree>
struct FreeWith {
  void operator()(Object* object) const { kFree(object); }
};
template <typename Object, auto kFree>
using OpenSslPtr = std::unique_ptr<Object, FreeWith<Object, kFree>>;

// The first reason in this thread's queue, which it empties.
inline std::string TakeOpenSslError() {
  const unsigned long error = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) return std::generic_category().message(ERR_GET_REASON(error));
  const char* reason = ERR_reason_error_string(error);
  return reason != nullptr ? reason : "no reason is known";
}

}  // namespace threescore::server
