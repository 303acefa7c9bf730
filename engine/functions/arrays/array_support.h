// What the array functions share.
#pragma once

#include "engine/functions/function.h"
#include "engine/vector/arrays.h"

namespace threescore {

// An argument whose arrays' elements go into new arrays.
class SourceArrays {
 public:
  SourceArrays(const Vector& arrays, ArrayBuilder& builder)
      : arrays_(TrimElements(arrays)),
        builder_(builder),
        source_(builder.AddSource(FlatElements(arrays_))) {}

  const Vector& vector() const { return arrays_; }
  bool IsNull(size_t row) const { return arrays_.IsNull(row); }
  bool IsOrdinary(size_t row) const {
    return !HasShapes(arrays_) || EncodedShapeAt(arrays_, row).empty();
  }
  ArrayShape shape(size_t row) const { return ShapeAt(arrays_, row); }
  ArrayEntry entry(size_t row) const { return EntryAt(arrays_, row); }
  // The builder's number for an element, counted through the elements of all rows.
  uint32_t operator[](size_t element) const { return source_[element]; }
  void AddAll(size_t row) const { builder_.AddRange(source_, entry(row)); }

 private:
  Vector arrays_;
  ArrayBuilder& builder_;
  ArrayBuilder::Source source_;
};

inline SqlError WrongSubscriptCount() {
  return SqlError(SqlState::kArraySubscriptError, "wrong number of array subscripts");
}

}  // namespace threescore
