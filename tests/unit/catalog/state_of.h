#pragma once

#include <string>

#include "engine/base/error.h"

namespace threescore {

// The SQLSTATE that `call` throws, or "none".
template <typename Call>
std::string StateOf(const Call& call) {
  try {
    call();
  } catch (const SqlError& error) {
    return SqlStateCode(error.state());
  }
  return "none";
}

}  // namespace threescore
