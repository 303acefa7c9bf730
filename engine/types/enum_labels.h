// Values of an enum, which are held as the ids of their labels.
#pragma once

#include <cstdint>
#include <string_view>

#include "engine/types/type_definition.h"

namespace threescore {

// Throws 22P02.
int64_t ParseEnum(const Type& type, std::string_view text);

// The label's place in the enum's order, from 0.
size_t EnumRank(const Type& type, int64_t id);

inline const std::string& EnumText(const Type& type, int64_t id) {
  return type.definition->labels[EnumRank(type, id)].text;
}

}  // namespace threescore
