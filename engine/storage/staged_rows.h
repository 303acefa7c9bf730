// The first half of a write, which needs no writer and so runs on any thread.
#pragma once

#include <span>
#include <vector>

#include "engine/storage/table.h"

namespace threescore {

// Rows that wait for a file: routed, and in a compact form that keeps nothing else alive.
struct StagedRows {
  size_t rows = 0;
  size_t bytes = 0;  // With constants expanded.
  std::vector<Vector> columns;
  std::vector<uint32_t> distribution_rows;  // If the table is hashed: the rows are sorted by these.
  std::vector<uint16_t> partitions;         // Of each row, if the table has more than one.
};

// Takes every field, in the shape's order and of its exact type. Throws 23502 for a NULL in a NOT
// NULL field, after it has stored the first such row in `*failed_row`, if given.
StagedRows StageRows(const TableShape& shape, const Batch& batch, size_t* failed_row = nullptr);

// One column of all the parts, which lose it.
Vector TakeColumn(const TableShape& shape, std::span<StagedRows> parts, size_t column);

std::string NotNullMessage(std::string_view column, std::string_view table);

// A copy that is narrow, or coded if that takes at most `most_entries`. A constant stays one.
Vector Compact(const Type& type, const Vector& vector, size_t most_entries);

}  // namespace threescore
