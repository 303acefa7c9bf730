// A collation other than the database's default. It travels inside Type.
#pragma once

#include <string>
#include <tuple>

#include "engine/types/type.h"

namespace threescore {

struct Collation {
  bool operator==(const Collation& other) const { return oid == other.oid; }

  Oid oid = 0;
  std::string name;
  bool is_icu = false;  // Otherwise strings are ordered by their bytes.
  std::string locale;
  bool deterministic = true;  // Strings that it ranks alike are then ordered by their bytes.

  static auto Fields(auto& self) {
    return std::tie(self.oid, self.name, self.is_icu, self.locale, self.deterministic);
  }
};

}  // namespace threescore
