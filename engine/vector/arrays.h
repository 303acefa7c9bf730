// Reading and making vectors of arrays.
//
// The first child of such a vector holds the elements. There is a second only if some array has
// several dimensions or does not start at 1: strings, as many as there are elements, with each
// array's ArrayShape::Encode() at the place of its first element. So picking rows never touches it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/types/array_shape.h"
#include "engine/vector/vector.h"

namespace threescore {

inline const Vector& FlatElements(const Vector& arrays) { return arrays.children->front(); }
// If false, all are ordinary.
inline bool HasShapes(const Vector& arrays) { return arrays.children->size() > 1; }

// A NULL array is empty to these three.
inline ArrayEntry EntryAt(const Vector& arrays, size_t row) {
  if (arrays.IsNull(row)) return {0, 0};
  return arrays.values<ArrayEntry>()[arrays.constant ? 0 : row];
}
std::string_view EncodedShapeAt(const Vector& arrays, size_t row);
ArrayShape ShapeAt(const Vector& arrays, size_t row);

// Sets the shapes of a vector that has none, from an encoded one for each slot. Does nothing if all
// are empty. Requires that no two arrays share their first element.
void SetShapes(Vector& arrays, std::span<const std::string> shapes);

// The same arrays, with exactly the elements of those that are not NULL, in order.
Vector PackElements(const Vector& arrays);
// Packs if that drops elements. For work that is done once per element.
Vector TrimElements(const Vector& arrays);
// Requires as many elements as it has.
Vector WithElements(Vector arrays, const Vector& elements);

// Throws 54000 if that is too many for one vector. Batches are not charged to an account, so this
// is what stops a function that makes huge arrays.
void CheckBatchElements(size_t count);

// Makes arrays, row after row, of elements that lie in other vectors: its sources. Elements are
// named by number, and copied at the end by one gather.
class ArrayBuilder {
 public:
  static constexpr uint32_t kNull = UINT32_MAX;

  explicit ArrayBuilder(size_t expected_rows) { entries_.reserve(expected_rows); }

  // The numbers of a source's rows.
  struct Source {
    uint32_t operator[](size_t row) const { return first + (row & row_mask); }
    uint32_t first, row_mask;
  };
  // Before or after its rows are used. If there is just one, their numbers are those of its rows.
  Source AddSource(const Vector& elements);

  void Add(uint32_t element) { picks_.push_back(element); }
  // Both throw 54000 if the batch grows too large.
  void AddRange(Source source, ArrayEntry range);
  void AddCopies(uint32_t element, size_t count);
  // The elements of the current row so far.
  std::span<uint32_t> row() { return std::span(picks_).subspan(row_start_); }

  void EndRow();
  void EndRow(const ArrayShape& shape);
  // Requires that the row has no elements.
  void EndNullRow();

  Vector Finish(const Type& element_type);

 private:
  std::vector<Vector> sources_;
  size_t source_rows_ = 0;
  std::vector<uint32_t> picks_;
  size_t row_start_ = 0;
  std::vector<ArrayEntry> entries_;
  std::vector<std::string> shapes_;  // These two end at the last row that needs them.
  std::vector<uint8_t> nulls_;
};

}  // namespace threescore
