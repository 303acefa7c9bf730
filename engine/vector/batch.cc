#include "engine/vector/batch.h"

#include <algorithm>

#include "engine/vector/transform.h"

namespace threescore {
namespace {

using SelectionPtr = std::shared_ptr<const Selection>;

// Derives a selection from each distinct pending one only once.
template <typename Derive>
class PerOrigin {
 public:
  explicit PerOrigin(Derive derive) : derive_(derive) {}

  SelectionPtr operator()(const Selection* pending) {
    for (const auto& [origin, derived] : done_) {
      if (origin == pending) return derived;
    }
    return done_.emplace_back(pending, std::make_shared<Selection>(derive_(pending))).second;
  }

 private:
  Derive derive_;
  std::vector<std::pair<const Selection*, SelectionPtr>> done_;
};

}  // namespace

Batch::Batch(size_t rows, std::vector<Vector> columns) : rows_(rows) {
  columns_.reserve(columns.size());
  for (Vector& vector : columns) AddColumn(std::move(vector));
}

const Vector& Batch::column(size_t index) const {
  Column& column = columns_[index];
  if (column.pending != nullptr) {
    column.vector = Take(column.vector, *column.pending);
    column.pending = nullptr;
  }
  return column.vector;
}

void Batch::AddColumn(Vector vector) {
  CHECK(vector.size == rows_);
  columns_.push_back({std::move(vector), nullptr});
}

void Batch::AddColumns(Batch other) {
  CHECK(other.rows_ == rows_);
  columns_.insert(columns_.end(), std::make_move_iterator(other.columns_.begin()),
                  std::make_move_iterator(other.columns_.end()));
}

Batch Batch::Select(const Selection& selection) const {
  if (selection.mask() != nullptr && selection.size() == rows_) return *this;
  PerOrigin compose(
      [&](const Selection* pending) { return pending ? pending->Then(selection) : selection; });
  Batch result(selection.size());
  result.columns_.reserve(width());
  for (const auto& [vector, pending] : columns_) {
    if (vector.constant) {
      result.AddColumn(Take(vector, selection));
    } else {
      result.columns_.emplace_back(vector, compose(pending.get()));
    }
  }
  return result;
}

Batch Batch::Project(std::span<const size_t> indexes) const {
  Batch result(rows_);
  result.columns_.reserve(indexes.size());
  for (const size_t index : indexes) result.columns_.push_back(columns_[index]);
  return result;
}

Batch Batch::Slice(size_t offset, size_t rows) const {
  PerOrigin slice([&](const Selection* pending) { return pending->Slice(offset, rows); });
  Batch result(rows);
  result.columns_.reserve(width());
  for (const auto& [vector, pending] : columns_) {
    if (pending == nullptr) {
      result.AddColumn(threescore::Slice(vector, offset, rows));
    } else {
      result.columns_.emplace_back(vector, slice(pending.get()));
    }
  }
  return result;
}

void Batch::Materialize() const {
  for (size_t i = 0; i < width(); ++i) column(i);
}

size_t Batch::MemoryBytes() const {
  size_t bytes = 0;
  for (size_t i = 0; i < width(); ++i) bytes += column(i).MemoryBytes();
  return bytes;
}

Batch Detach(const Batch& batch) {
  Batch result(batch.rows());
  for (size_t i = 0; i < batch.width(); ++i) result.AddColumn(Detach(batch.column(i)));
  return result;
}

}  // namespace threescore
