// A collation other than the plain one by bytes. It travels inside Type. Those that are not
// bytewise are ICU's, or SQL Server's (folding.h).
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "engine/types/type.h"

namespace threescore {

inline constexpr Oid kDefaultCollationOid = 100;

// What a collation of SQL Server's ignores, besides trailing blanks.
struct Folding {
  bool ignores_case = false, ignores_accents = false;

  static auto Fields(auto& self) { return std::tie(self.ignores_case, self.ignores_accents); }
};

struct Collation {
  bool operator==(const Collation& other) const;

  bool is_bytewise() const { return !is_icu && !folding; }
  // These two require that it is not, and any thread may call them.
  int Compare(std::string_view a, std::string_view b) const;
  // Bytes that are ordered as Compare() orders the strings.
  std::string SortKey(std::string_view text) const;
  // Throws 22023 unless ICU can use the locale. Requires `is_icu`.
  void Validate() const;

  enum class Case : uint8_t { kUpper, kLower, kWordInitials };
  // Whether it has rules for that other than the default collation's. ChangeCase requires so.
  bool has_own_cases() const { return is_icu || locale == "C" || locale == "POSIX"; }
  std::string ChangeCase(Case wanted, std::string_view text) const;

  Oid oid = 0;
  std::string name;
  bool is_icu = false;
  std::string locale;
  bool deterministic = true;       // Strings that it ranks alike are then ordered by their bytes.
  std::optional<Folding> folding;  // If set, it is not deterministic.

  static auto Fields(auto& self) {
    return std::tie(self.oid, self.name, self.is_icu, self.locale, self.deterministic,
                    self.folding);
  }
};

// Those of pg_catalog, but for "default": the bytewise ones, SQL Server's, and one for each
// locale of ICU.
const std::vector<std::shared_ptr<const Collation>>& BuiltInCollations();
// One of SQL Server's, by its name in any case; or null.
std::shared_ptr<const Collation> FindSqlServerCollation(std::string_view name);

// Whether it is a string type or an array of one.
bool IsCollatable(const Type& type);
// Of a string type or of an array's elements. Null for the default, and for any other type.
const std::shared_ptr<const Collation>& CollationOf(const Type& type);
// Leaves a type that is not collatable as it is.
Type WithCollation(Type type, std::shared_ptr<const Collation> collation,
                   CollationSource source = CollationSource::kImplicit);

}  // namespace threescore
