#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/types/value.h"

namespace threescore {

// The most rows in a batch that flows between operators.
inline constexpr size_t kBatchRows = 8192;

// What a vector's `data` is an array of.
enum class Layout : uint8_t {
  kInt8,  // The integers are signed, and any width serves any type whose values fit in it.
  kInt16,
  kInt32,
  kInt64,
  kInt128,    // Only for numeric.
  kFloat,     // double
  kInterval,  // Interval
  kString,    // std::string_view
  kArray,     // ArrayEntry
  kRecord,    // No data: the fields are the children.
};

struct ArrayEntry {
  uint32_t offset, length;  // In the first child. See arrays.h.
};

// Both ends are inclusive.
struct IntRange {
  int64_t min = INT64_MIN, max = INT64_MAX;
};

// A column of values. Its SQL type is kept elsewhere. Copies share their buffers, which never
// change once a vector is handed on. Every buffer has kBufferSlackBytes readable past its end.
//
//   integer types  kInt8 to kInt64. Booleans are always kInt8, 0 or 1.
//   numeric        kInt8 to kInt128, each value times 10^scale, of at most 38 digits; or, if some
//                  value is huge, NaN or infinite, kString of Numeric::Encode(), with no
//                  dictionary.
//   strings        kString; or kInt8 to kInt32 codes into `dictionary`.
//
// A NULL row's slot holds some harmless value: an integer within `bounds`, a valid code, a readable
// string. So a loop that cannot fail need not look at `nulls`.
struct Vector {
  // An uninitialised vector; fill it through mutable_values(). Its bounds are the layout's range.
  static Vector Allocate(Layout layout, size_t size);
  static Vector Constant(const Type& type, const Value& value, size_t size);
  static Vector FromValues(const Type& type, std::span<const Value> values);

  template <typename T>
  const T* values() const {
    return static_cast<const T*>(data.get());
  }
  template <typename T>
  T* mutable_values() {
    return static_cast<T*>(data.get());
  }
  bool IsNull(size_t row) const { return nulls != nullptr && nulls.get()[constant ? 0 : row] != 0; }
  // For slow paths.
  Value ValueAt(const Type& type, size_t row) const;
  // Without the dictionary, which is shared.
  size_t MemoryBytes() const;

  Layout layout = Layout::kInt8;
  bool constant = false;    // The buffers hold one row, which stands for all `size`.
  bool contiguous = false;  // kString: each string starts where the one before it ends.
  uint8_t scale = 0;        // Of a numeric's integers.
  size_t size = 0;
  IntRange bounds;  // kInt8 to kInt64: covers every slot, and lies within the layout's range.
  std::shared_ptr<void> data;
  std::shared_ptr<uint8_t> nulls;           // 1 for NULL, else 0. Unset if there are none.
  std::shared_ptr<uint8_t> display_scales;  // Per row, each at most `scale`. Unset: all `scale`.
  std::shared_ptr<const void> heap;         // Keeps the bytes of the strings alive.
  // A plain kString vector with no NULLs and at least one entry. Entries may repeat or be unused.
  // Work that is done per entry is cached by this pointer's identity.
  std::shared_ptr<const Vector> dictionary;
  std::shared_ptr<const std::vector<Vector>> children;
};

size_t LayoutBytes(Layout layout);
// Requires kInt8 to kInt64.
IntRange LayoutRange(Layout layout);
Layout NarrowestLayout(IntRange range);

template <typename T>
constexpr Layout LayoutOf() {
  if constexpr (std::is_same_v<T, double>) return Layout::kFloat;
  if constexpr (std::is_same_v<T, Interval>) return Layout::kInterval;
  if constexpr (std::is_same_v<T, std::string_view>) return Layout::kString;
  if constexpr (std::is_same_v<T, ArrayEntry>) return Layout::kArray;
  if constexpr (sizeof(T) == 1) return Layout::kInt8;
  if constexpr (sizeof(T) == 2) return Layout::kInt16;
  if constexpr (sizeof(T) == 4) return Layout::kInt32;
  return sizeof(T) == 8 ? Layout::kInt64 : Layout::kInt128;
}

// Calls visit(T{}) with the C++ type of a layout from kInt8 to kInt64.
template <typename Visit>
[[gnu::always_inline]] inline decltype(auto) VisitInteger(Layout layout, const Visit& visit) {
  if (layout == Layout::kInt8) return visit(int8_t{});
  if (layout == Layout::kInt16) return visit(int16_t{});
  if (layout == Layout::kInt32) return visit(int32_t{});
  CHECK(layout == Layout::kInt64);
  return visit(int64_t{});
}

}  // namespace threescore
