#include "engine/vector/arrays.h"

#include <algorithm>
#include <numeric>

#include "engine/vector/access.h"
#include "engine/vector/selection.h"
#include "engine/vector/string_builder.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

size_t CountElements(const Vector& arrays) {
  size_t count = 0;
  for (size_t row = 0; row < SlotCount(arrays); ++row) count += EntryAt(arrays, row).length;
  return count;
}

}  // namespace

void CheckBatchElements(size_t count) {
  constexpr size_t kMaxBatchElements = size_t{1} << 28;
  if (count <= kMaxBatchElements) return;
  throw SqlError(SqlState::kProgramLimitExceeded, "arrays are too large")
      .Detail("The arrays of one batch of rows hold at most {} elements.", kMaxBatchElements);
}

std::string_view EncodedShapeAt(const Vector& arrays, size_t row) {
  const ArrayEntry entry = EntryAt(arrays, row);
  return HasShapes(arrays) && entry.length > 0 ? StringAt(arrays.children->back(), entry.offset)
                                               : "";
}

ArrayShape ShapeAt(const Vector& arrays, size_t row) {
  return ArrayShape::Decode(EncodedShapeAt(arrays, row), EntryAt(arrays, row).length);
}

void SetShapes(Vector& arrays, std::span<const std::string> shapes) {
  if (std::ranges::all_of(shapes, &std::string::empty)) return;
  StringBuilder builder(shapes.size() + 1);
  for (const std::string& shape : shapes) builder.AddRow(shape);
  builder.EndRow();
  const Vector& elements = FlatElements(arrays);
  auto owners = AllocateArray<uint32_t>(elements.size);
  std::fill_n(owners.get(), elements.size, shapes.size());
  for (size_t row = 0; row < shapes.size(); ++row) {
    if (!shapes[row].empty()) owners.get()[arrays.values<ArrayEntry>()[row].offset] = row;
  }
  arrays.children = std::make_shared<std::vector<Vector>>(
      std::vector{elements, Take(builder.Finish(), {std::move(owners), elements.size})});
}

Vector PackElements(const Vector& arrays) {
  const size_t slots = SlotCount(arrays);
  Vector packed = arrays;
  packed.data = AllocateArray<ArrayEntry>(slots);
  size_t total = 0, first = 0;
  bool consecutive = true;
  for (size_t row = 0; row < slots; ++row) {
    const ArrayEntry entry = EntryAt(arrays, row);
    if (total == 0) first = entry.length > 0 ? entry.offset : 0;
    consecutive &= entry.length == 0 || entry.offset == first + total;
    packed.mutable_values<ArrayEntry>()[row] = {static_cast<uint32_t>(total), entry.length};
    total += entry.length;
  }
  auto children = std::make_shared<std::vector<Vector>>(*arrays.children);
  if (consecutive) {
    for (Vector& child : *children) child = Slice(child, first, total);
  } else {
    CheckBatchElements(total);
    auto rows = AllocateArray<uint32_t>(total);
    uint32_t* next = rows.get();
    for (size_t row = 0; row < slots; ++row) {
      const ArrayEntry entry = EntryAt(arrays, row);
      std::iota(next, next + entry.length, entry.offset);
      next += entry.length;
    }
    const Selection used(std::move(rows), total);
    for (Vector& child : *children) child = Take(child, used);
  }
  packed.children = std::move(children);
  return packed;
}

Vector TrimElements(const Vector& arrays) {
  return CountElements(arrays) < FlatElements(arrays).size ? PackElements(arrays) : arrays;
}

Vector WithElements(Vector arrays, const Vector& elements) {
  auto children = std::make_shared<std::vector<Vector>>(*arrays.children);
  children->front() = Expand(elements);
  arrays.children = std::move(children);
  return arrays;
}

ArrayBuilder::Source ArrayBuilder::AddSource(const Vector& elements) {
  const Source source{static_cast<uint32_t>(source_rows_), elements.constant ? 0 : UINT32_MAX};
  sources_.push_back(Slice(elements, 0, SlotCount(elements)));
  source_rows_ += SlotCount(elements);
  CheckBatchElements(source_rows_);
  return source;
}

void ArrayBuilder::AddRange(Source source, ArrayEntry range) {
  CheckBatchElements(picks_.size() + range.length);
  for (uint32_t i = 0; i < range.length; ++i) picks_.push_back(source[range.offset + i]);
}

void ArrayBuilder::AddCopies(uint32_t element, size_t count) {
  CheckBatchElements(picks_.size() + count);
  picks_.insert(picks_.end(), count, element);
}

void ArrayBuilder::EndRow() {
  const size_t length = picks_.size() - row_start_;
  if (length > kMaxArrayElements) ThrowArrayTooLarge();
  CheckBatchElements(picks_.size());
  entries_.push_back({static_cast<uint32_t>(row_start_), static_cast<uint32_t>(length)});
  row_start_ = picks_.size();
}

void ArrayBuilder::EndRow(const ArrayShape& shape) {
  if (!shape.is_ordinary() && !row().empty()) {
    shapes_.resize(entries_.size());
    shapes_.push_back(shape.Encode());
  }
  EndRow();
}

void ArrayBuilder::EndNullRow() {
  nulls_.resize(entries_.size());
  nulls_.push_back(1);
  EndRow();
}

Vector ArrayBuilder::Finish(const Type& element_type) {
  if (std::ranges::find(picks_, kNull) != picks_.end()) {
    std::ranges::replace(picks_, kNull, AddSource(Vector::Constant(element_type, {}, 1))[0]);
  }
  auto picks = AllocateArray<uint32_t>(picks_.size());
  std::ranges::copy(picks_, picks.get());
  Vector arrays = Vector::Allocate(Layout::kArray, entries_.size());
  std::ranges::copy(entries_, arrays.mutable_values<ArrayEntry>());
  arrays.children = std::make_shared<std::vector<Vector>>(
      1, Take(Concatenate(element_type, sources_), {std::move(picks), picks_.size()}));
  SetShapes(arrays, shapes_);
  if (!nulls_.empty()) {
    nulls_.resize(entries_.size());
    arrays.nulls = AllocateArray<uint8_t>(nulls_.size());
    std::ranges::copy(nulls_, arrays.nulls.get());
  }
  return arrays;
}

}  // namespace threescore
