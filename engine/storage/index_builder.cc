#include "engine/storage/index_builder.h"

#include <algorithm>

#include "engine/storage/key_index.h"
#include "engine/vector/access.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// With fewer values than this, each has so many rows that a scan finds them sooner.
constexpr uint64_t kFewValues = 32;

bool HasFewValues(const Vector& column) {
  return HasBounds(column) &&
         column.bounds.max - static_cast<uint64_t>(column.bounds.min) < kFewValues;
}

// Whether it comes in ascending runs of about a zone or more, so that the zone maps are narrow.
bool IsClustered(const Vector& column) {
  if (!HasBounds(column)) return false;
  const size_t descents = VisitInteger(column.layout, [&]<typename T>(T) {
    return Vectorized([in = column.values<T>(), rows = column.size] {
      size_t count = 0;
      for (size_t i = 1; i < rows; ++i) count += in[i] < in[i - 1];
      return count;
    });
  });
  return descents <= 2 * column.size / kBatchRows;
}

}  // namespace

std::optional<BuiltIndex> BuildIndex(const TableShape& shape, const KeyColumns& key,
                                     std::vector<Vector> columns) {
  if (key.only_for_lookups && columns.size() == 1 &&
      (HasFewValues(columns[0]) || IsClustered(columns[0]))) {
    return std::nullopt;
  }
  IndexEntries entries;
  AddEntries(KeyDefinition(shape, key).types, {std::move(columns)}, key.with_nulls, 0, entries);
  SortEntries(entries);
  BuiltIndex built{{key}};
  for (size_t first = 0; first < entries.size(); first += kIndexPageEntries) {
    const size_t count = std::min(kIndexPageEntries, entries.size() - first);
    ByteWriter writer;
    EncodeIndexPage(std::span(entries).subspan(first, count), writer);
    built.stored.first_hashes.push_back(entries[first] >> kEntryRowBits);
    built.stored.pages.push_back(Chunk::Of(built.pages.emplace_back(writer.Finish())));
  }
  return built;
}

}  // namespace threescore
