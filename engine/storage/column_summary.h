// What a file tells the planner about one of its columns.
//
//   summary := nulls:varint bytes:varint sketch min_and_max:vector(2) size:varint
//   sample:vector(size)
#pragma once

#include "engine/storage/distinct_sketch.h"
#include "engine/storage/zone_map.h"
#include "engine/vector/selection.h"

namespace threescore {

// The most rows in the sample of a file or a table.
inline constexpr size_t kSampleRows = 2048;

// What adds up over zones, blocks and files.
struct ColumnTotals {
  // Requires a vector that is not constant, and the bounds of its zones.
  void Add(const Type& type, const Vector& rows, std::span<const ZoneBounds> zones);
  void Merge(const Type& type, const ColumnTotals& other);

  uint64_t nulls = 0;
  uint64_t bytes = 0;  // In vectors.
  DistinctSketch distinct;
  Value min, max;
};

struct ColumnSummary {
  ColumnTotals totals;
  Vector sample;  // Of the same rows in every column, in random order.
};

// The first `count` rows of the sample of a file of `rows`. The same every time.
Selection DrawSample(size_t rows, size_t count);
// Cuts long strings, of which a start is enough for estimates.
Vector TakeSample(const Type& type, const Vector& column, const Selection& rows);

void EncodeSummary(const Type& type, const ColumnSummary& summary, ByteWriter& writer);
ColumnSummary DecodeSummary(const Type& type, ByteReader& reader);

}  // namespace threescore
