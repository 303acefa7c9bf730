// A collation other than the database's default. It travels inside Type. ICU does the work of
// those that are not bytewise.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "engine/types/type.h"

namespace threescore {

inline constexpr Oid kDefaultCollationOid = 100;

struct Collation {
  bool operator==(const Collation& other) const;

  // These three require `is_icu`, and any thread may call them.
  int Compare(std::string_view a, std::string_view b) const;
  // Bytes that are ordered as Compare() orders the strings.
  std::string SortKey(std::string_view text) const;
  // Throws 22023 unless ICU can use the locale.
  void Validate() const;

  enum class Case : uint8_t { kUpper, kLower, kWordInitials };
  // Whether it has rules for that other than the default collation's. ChangeCase requires so.
  bool has_own_cases() const { return is_icu || locale == "C" || locale == "POSIX"; }
  std::string ChangeCase(Case wanted, std::string_view text) const;

  Oid oid = 0;
  std::string name;
  bool is_icu = false;  // Otherwise strings are ordered by their bytes.
  std::string locale;
  bool deterministic = true;  // Strings that it ranks alike are then ordered by their bytes.

  static auto Fields(auto& self) {
    return std::tie(self.oid, self.name, self.is_icu, self.locale, self.deterministic);
  }
};

// Those of pg_catalog, but for "default": the bytewise ones, and one for each locale of ICU.
const std::vector<std::shared_ptr<const Collation>>& BuiltInCollations();

// Whether it is a string type or an array of one.
bool IsCollatable(const Type& type);
// Of a string type or of an array's elements. Null for the default, and for any other type.
const std::shared_ptr<const Collation>& CollationOf(const Type& type);
// Leaves a type that is not collatable as it is.
Type WithCollation(Type type, std::shared_ptr<const Collation> collation,
                   CollationSource source = CollationSource::kImplicit);

}  // namespace threescore
