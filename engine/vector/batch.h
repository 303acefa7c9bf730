#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/vector/selection.h"
#include "engine/vector/vector.h"

namespace threescore {

// Rows, as columns of equal size. Every row is live: what a filter drops is gone, so it can raise
// no error. But a column is only gathered when it is first read, so one that passes through several
// filters and joins is touched once, for the rows that are left.
//
// Reading changes that inner state, so threads share a batch only after Materialize().
class Batch {
 public:
  Batch() = default;
  explicit Batch(size_t rows) : rows_(rows) {}
  Batch(size_t rows, std::vector<Vector> columns);

  size_t rows() const { return rows_; }
  size_t width() const { return columns_.size(); }
  const Vector& column(size_t index) const;

  void AddColumn(Vector vector);
  // Adds the columns of a batch with as many rows, gathering none.
  void AddColumns(Batch other);

  // These gather nothing.
  Batch Select(const Selection& selection) const;
  Batch Project(std::span<const size_t> indexes) const;
  Batch Slice(size_t offset, size_t rows) const;

  void Materialize() const;
  size_t MemoryBytes() const;

 private:
  struct Column {
    Vector vector;
    std::shared_ptr<const Selection> pending;  // Shared by the columns of one origin.
  };

  size_t rows_ = 0;
  mutable std::vector<Column> columns_;
};

Batch Concatenate(std::span<const Type> types, std::span<const Batch> parts);
// Detaches each column.
Batch Detach(const Batch& batch);

// For moves: keeps narrow layouts and codes, and sends only dictionary entries that are worth it.
void SerializeBatch(const Batch& batch, ByteWriter& writer);
Batch DeserializeBatch(ByteReader& reader);

}  // namespace threescore
