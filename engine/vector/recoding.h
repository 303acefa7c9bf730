// Text and binary forms between UTF-8 and a client's encoding. Only the text within a binary form
// is converted. All require encoding.converts(), and throw as CharacterEncoding does.
#pragma once

#include <string>
#include <string_view>

#include "engine/types/character_encoding.h"
#include "engine/vector/vector.h"

namespace threescore {

// Both take and give a plain kString vector.
Vector TextFromUtf8(const Vector& texts, const CharacterEncoding& encoding);
Vector BinaryFromUtf8(const Type& type, const Vector& forms, const CharacterEncoding& encoding);

// A form that is malformed stays so.
std::string BinaryToUtf8(const Type& type, std::string_view form,
                         const CharacterEncoding& encoding);

// Whether the type's binary form may hold text.
bool HoldsText(const Type& type);

}  // namespace threescore
