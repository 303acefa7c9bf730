// A regtype is held as its oid in four bytes, big endian, followed by the name that it prints as.
#pragma once

#include <string>
#include <string_view>

#include <algorithm>
#include "engine/types/big_endian.h"
#include "engine/types/type.h"

namespace threescore {

inline std::string MakeRegtype(Oid oid, std::string_view name) {
  std::string held;
  AppendBigEndian(oid, held);
  return held.append(name);
}

inline Oid RegtypeOid(std::string_view held) {
  Oid oid = 0;
  for (const uint8_t byte : held.substr(0, sizeof oid)) oid = oid << 8 | byte;
  return oid;
}

inline std::string_view RegtypeName(std::string_view held) {
  return held.substr(std::min(sizeof(Oid), held.size()));
}

}  // namespace threescore
