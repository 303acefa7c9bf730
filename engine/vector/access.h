// Single slots of a vector of any form, for slow paths. None looks at `nulls`.
#pragma once

#include <string_view>

#include "engine/vector/vector.h"

namespace threescore {

inline size_t SlotCount(const Vector& vector) { return vector.constant ? 1 : vector.size; }

// Whether `bounds` applies.
inline bool HasBounds(const Vector& vector) { return vector.layout <= Layout::kInt64; }

// Requires kInt8 to kInt64.
inline int64_t IntegerAt(const Vector& vector, size_t row) {
  return VisitInteger(vector.layout, [&]<typename T>(T) -> int64_t {
    return vector.values<T>()[vector.constant ? 0 : row];
  });
}

// Requires kInt8 to kInt128.
inline Int128 WideAt(const Vector& vector, size_t row) {
  if (HasBounds(vector)) return IntegerAt(vector, row);
  return vector.values<Int128>()[vector.constant ? 0 : row];
}

inline std::string_view StringAt(const Vector& vector, size_t row) {
  if (vector.dictionary != nullptr) {
    return vector.dictionary->values<std::string_view>()[IntegerAt(vector, row)];
  }
  return vector.values<std::string_view>()[vector.constant ? 0 : row];
}

// Like VisitInteger, with kInt128.
template <typename Visit>
[[gnu::always_inline]] inline decltype(auto) VisitWide(Layout layout, const Visit& visit) {
  if (layout == Layout::kInt128) return visit(Int128{});
  return VisitInteger(layout, visit);
}

}  // namespace threescore
