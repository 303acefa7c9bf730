#pragma once

#include <optional>

#include "engine/functions/function.h"

namespace threescore {

// Where a cast may be applied. Each context allows the casts of those before it.
enum class CastContext : uint8_t { kImplicit, kAssignment, kExplicit };

// The first context in which PostgreSQL casts `from` to `to`, through text if need be, or nullopt
// if it never does. Typmods do not matter.
std::optional<CastContext> CastContextOf(const Type& from, const Type& to);

// The function of one argument that does that cast; it takes the target, with its typmod, from
// Call::result_type. An explicit cast cuts a long string where an assignment fails.
const ScalarFunction& CastFunction(const Type& from, const Type& to, CastContext context);

bool IsCast(const ScalarFunction& function);
// Whether it is a cast that only renames the type, such as integer to bigint: it returns its input.
bool KeepsVector(const ScalarFunction& function);

}  // namespace threescore
