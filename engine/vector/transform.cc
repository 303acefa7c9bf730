#include "engine/vector/transform.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "engine/vector/access.h"
#include "engine/vector/arrays.h"
#include "engine/vector/masks.h"
#include "engine/vector/string_builder.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// A dictionary of up to this many entries is cheaper to share than to decode.
constexpr size_t kSharedDictionaryEntries = 1024;

template <typename T>
void Advance(std::shared_ptr<T>& buffer, size_t bytes) {
  if (buffer == nullptr) return;
  void* start = reinterpret_cast<char*>(buffer.get()) + bytes;
  buffer = std::shared_ptr<T>(std::move(buffer), static_cast<T*>(start));
}

template <typename T>
void CopyBuffer(std::shared_ptr<T>& buffer, size_t bytes) {
  if (buffer == nullptr) return;
  std::shared_ptr<void> copy = AllocateBuffer(bytes);
  std::memcpy(copy.get(), buffer.get(), bytes);
  buffer = std::static_pointer_cast<T>(std::move(copy));
}

std::shared_ptr<void> RepeatSlot(const void* slot, size_t width, size_t count) {
  std::shared_ptr<void> buffer = AllocateBuffer(width * count);
  char* out = static_cast<char*>(buffer.get());
  std::memcpy(out, slot, width);
  for (size_t done = width; done < width * count; done *= 2) {
    std::memcpy(out + done, out, std::min(done, width * count - done));
  }
  return buffer;
}

template <typename Change>
void ChangeFields(Vector& records, const Change& change) {
  auto fields = std::make_shared<std::vector<Vector>>();
  for (const Vector& field : *records.children) fields->push_back(change(field));
  records.children = std::move(fields);
}

Vector DetachStrings(const Vector& vector) {
  const size_t slots = SlotCount(vector);
  const auto string_at = [&](size_t i) { return vector.IsNull(i) ? "" : StringAt(vector, i); };
  size_t bytes = 0;
  for (size_t i = 0; i < slots; ++i) bytes += string_at(i).size();
  StringBuilder builder(slots, bytes);
  for (size_t i = 0; i < slots; ++i) builder.AddRow(string_at(i));
  Vector result = builder.Finish();
  result.constant = vector.constant;
  result.contiguous = !vector.constant;
  result.size = vector.size;
  result.nulls = vector.nulls;
  return result;
}

// Nullopt unless all fit. This is quicker than finding the bounds of 64-bit integers.
std::optional<Vector> As32Bits(const Vector& wide) {
  const auto* in = wide.values<int64_t>();
  if (wide.constant || wide.size == 0 || in[0] != static_cast<int32_t>(in[0])) return std::nullopt;
  const uint64_t high_bits = Vectorized([in, rows = wide.size] {
    uint64_t bits = 0;
    for (size_t i = 0; i < rows; ++i) bits |= static_cast<uint64_t>(in[i]) + (uint64_t{1} << 31);
    return bits >> 32;
  });
  return high_bits == 0 ? std::optional(ConvertWidth(wide, Layout::kInt32)) : std::nullopt;
}

}  // namespace

Vector Slice(const Vector& vector, size_t offset, size_t size) {
  Vector result = vector;
  result.size = size;
  if (vector.constant) return result;
  Advance(result.data, offset * LayoutBytes(vector.layout));
  Advance(result.nulls, offset);
  Advance(result.display_scales, offset);
  if (vector.layout == Layout::kRecord) {
    ChangeFields(result, [&](const Vector& field) { return Slice(field, offset, size); });
  }
  return result;
}

Vector Expand(const Vector& vector) {
  Vector result = vector;
  if (!vector.constant) return result;
  const size_t size = vector.size;
  result.constant = result.contiguous = false;
  result.nulls = vector.IsNull(0) ? FilledMask(size, true) : nullptr;
  if (vector.display_scales != nullptr) {
    result.display_scales =
        std::static_pointer_cast<uint8_t>(RepeatSlot(vector.display_scales.get(), 1, size));
  }
  if (vector.layout == Layout::kRecord) {
    ChangeFields(result, [&](Vector field) {
      field.constant = true;
      field.size = size;
      return Expand(field);
    });
  } else {
    result.data = RepeatSlot(vector.data.get(), LayoutBytes(vector.layout), size);
  }
  return result;
}

Vector Flatten(const Vector& vector) {
  if (vector.dictionary == nullptr) return Expand(vector);
  const size_t slots = SlotCount(vector);
  Vector result = Vector::Allocate(Layout::kString, slots);
  const auto* entries = vector.dictionary->values<std::string_view>();
  auto* out = result.mutable_values<std::string_view>();
  VisitInteger(vector.layout, [&]<typename T>(T) {
    const T* codes = vector.values<T>();
    for (size_t i = 0; i < slots; ++i) out[i] = entries[codes[i]];
  });
  result.constant = vector.constant;
  result.size = vector.size;
  result.nulls = vector.nulls;
  result.heap = vector.dictionary;
  return result.constant ? Expand(result) : result;
}

Vector ConvertWidth(const Vector& integers, Layout layout) {
  if (integers.layout == layout) return integers;
  const size_t slots = SlotCount(integers);
  Vector result{.layout = layout,
                .constant = integers.constant,
                .scale = integers.scale,
                .size = integers.size,
                .data = AllocateBuffer(slots * LayoutBytes(layout)),
                .nulls = integers.nulls,
                .display_scales = integers.display_scales,
                .dictionary = integers.dictionary};
  if (HasBounds(result)) {
    result.bounds = LayoutRange(layout);
    if (HasBounds(integers)) {
      const auto [min, max] = result.bounds;
      result.bounds = {std::clamp(integers.bounds.min, min, max),
                       std::clamp(integers.bounds.max, min, max)};
    }
  }
  VisitWide(integers.layout, [&]<typename From>(From) {
    VisitWide(layout, [&]<typename To>(To) {
      if constexpr (!std::is_same_v<From, To>) {
        ForEachRow(slots, [in = integers.values<From>(), out = result.mutable_values<To>()](
                              size_t i) { out[i] = static_cast<To>(in[i]); });
      }
    });
  });
  return result;
}

IntRange ExactBounds(const Vector& integers) {
  return VisitInteger(integers.layout, [&]<typename T>(T) {
    return Vectorized([values = integers.values<T>(), slots = SlotCount(integers)] {
      T min = values[0], max = values[0];
      for (size_t i = 0; i < slots; ++i) {
        min = values[i] < min ? values[i] : min;
        max = values[i] > max ? values[i] : max;
      }
      return IntRange{min, max};
    });
  });
}

Vector Narrow(const Vector& integers) {
  IntRange bounds{0, 0};
  if (integers.layout == Layout::kInt128) {
    const std::span values(integers.values<Int128>(), SlotCount(integers));
    if (!std::ranges::all_of(values, [](Int128 x) { return x == static_cast<int64_t>(x); })) {
      return integers;
    }
    return Narrow(ConvertWidth(integers, Layout::kInt64));
  }
  if (integers.layout == Layout::kInt64) {
    if (const std::optional<Vector> half = As32Bits(integers)) return Narrow(*half);
  }
  if (SlotCount(integers) > 0) bounds = ExactBounds(integers);
  Vector result = ConvertWidth(integers, NarrowestLayout(bounds));
  result.bounds = bounds;
  return result;
}

Vector Detach(const Vector& vector) {
  const size_t slots = SlotCount(vector);
  const bool decode = vector.dictionary != nullptr &&
                      vector.dictionary->size > std::max(slots, kSharedDictionaryEntries);
  Vector result;
  if (decode || vector.layout == Layout::kString) {
    result = DetachStrings(vector);
  } else {
    result = vector;
    CopyBuffer(result.data, slots * LayoutBytes(vector.layout));
  }
  CopyBuffer(result.nulls, slots);
  CopyBuffer(result.display_scales, slots);
  if (vector.layout == Layout::kArray) result = TrimElements(result);
  if (vector.children != nullptr)
    ChangeFields(result, [](const Vector& field) { return Detach(field); });
  return result;
}

}  // namespace threescore
