// The text forms of the types that the system catalogs use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/types/text_form.h"

namespace threescore {

// What regclass and its kin print as, in one catalog version under one search path. Thread-safe.
class OidNames {
 public:
  virtual ~OidNames() = default;
  // `alias` is a type for which IsOidAlias holds. An oid that nothing has prints as a number.
  virtual std::string NameOf(TypeId alias, Oid oid) const = 0;
  // Of a name as SQL writes it. Throws if there is no such object.
  virtual Oid OidOf(TypeId alias, std::string_view name) const = 0;
};

// Whether the two functions below serve it.
bool IsCatalogType(const Type& type);
Value ParseCatalogType(const Type& type, std::string_view text, const FormatSettings& settings);
void AppendCatalogType(const Type& type, const Value& value, const FormatSettings& settings,
                       std::string& out);

// Whether the text of a regclass or its like is an oid, and so needs no lookup.
bool SpellsOid(TypeId alias, std::string_view text);

// An int2vector or oidvector.
Value ZeroBased(std::vector<Value> items);

// The type of pg_stats' lists, whose elements are held as their text.
Type AnyArrayOfText();

// xid8 and pg_lsn are unsigned, and are held so that they order as signed. It is its own inverse.
constexpr int64_t FlipSign(uint64_t bits) { return static_cast<int64_t>(bits ^ uint64_t{1} << 63); }

}  // namespace threescore
