// What values of a user's type need besides their representation, to be read, printed and ordered.
// It travels inside Type, so running a plan needs no catalog.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "engine/types/type.h"

namespace threescore {

struct EnumLabel {
  int32_t id = 0;  // What rows hold and the distribution hash reads. From 0, in order of creation.
  std::string text;

  static auto Fields(auto& self) { return std::tie(self.id, self.text); }
};

struct TypeDefinition {
  // A user's type is the same one after it is renamed or gains a label.
  bool operator==(const TypeDefinition& other) const {
    return oid == other.oid && (oid != 0 || field_names == other.field_names);
  }

  Oid oid = 0;  // 0 for an anonymous record.
  Oid array_oid = 0;
  std::string name;
  std::string sql_name;                  // Quoted where need be.
  std::vector<EnumLabel> labels;         // Of an enum, in its order.
  std::vector<std::string> field_names;  // Of a record.

  static auto Fields(auto& self) {
    return std::tie(self.oid, self.array_oid, self.name, self.sql_name, self.labels,
                    self.field_names);
  }
};

// The domain, enum or composite type that `type` is, or null.
inline const TypeDefinition* UserTypeOf(const Type& type) {
  if (type.domain != nullptr) return type.domain.get();
  if (type.id == TypeId::kArray) return nullptr;
  return type.definition != nullptr && type.definition->oid != 0 ? type.definition.get() : nullptr;
}

}  // namespace threescore
