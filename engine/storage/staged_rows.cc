#include "engine/storage/staged_rows.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/storage/encoding/dictionary.h"
#include "engine/storage/partitioning.h"
#include "engine/vector/access.h"
#include "engine/vector/distribution_hash.h"
#include "engine/vector/row_text.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

// More would fill the file's dictionary with each batch's repeats; those are coded once per file.
constexpr size_t kStagedDictionaryEntries = 256;

void CheckNotNull(const TableShape& shape, const Batch& batch, size_t* failed_row) {
  size_t first_row = batch.rows();
  const Field* violated = nullptr;
  for (size_t i = 0; i < shape.fields.size(); ++i) {
    const Vector& column = batch.column(i);
    if (!shape.fields[i].not_null || column.nulls == nullptr) continue;
    const uint8_t* nulls = column.nulls.get();
    const size_t slots = std::min(SlotCount(column), first_row);
    const size_t row = std::find(nulls, nulls + slots, 1) - nulls;
    if (row == slots) continue;
    first_row = row;
    violated = &shape.fields[i];
  }
  if (violated == nullptr) return;
  if (failed_row != nullptr) *failed_row = first_row;
  std::vector<Type> types;
  std::vector<Vector> columns;
  for (const Field& field : shape.fields) {
    columns.push_back(batch.column(types.size()));
    types.push_back(field.type);
  }
  throw SqlError(SqlState::kNotNullViolation, "{}", NotNullMessage(violated->name, shape.name))
      .Detail("Failing row contains ({}).", DescribeRow(types, columns, first_row))
      .About({.table = shape.name, .column = violated->name});
}

// Sorting each batch while it is in the processor's cache leaves only runs for the file to gather.
Batch SortByDistribution(const TableShape& shape, const Batch& batch,
                         std::vector<uint32_t>& counts) {
  std::vector<Type> types;
  std::vector<Vector> keys;
  for (const FieldId key : shape.hash_keys) {
    const auto field = std::ranges::find(shape.fields, key, &Field::id);
    CHECK(field != shape.fields.end());
    types.push_back(field->type);
    keys.push_back(batch.column(field - shape.fields.begin()));
  }
  std::vector<uint8_t> distributions(batch.rows());
  ComputeDistributions(types, keys, distributions);
  counts.resize(kDistributions);
  for (const uint8_t distribution : distributions) ++counts[distribution];

  std::array<uint32_t, kDistributions> next;
  std::exclusive_scan(counts.begin(), counts.end(), next.begin(), 0U);
  auto order = AllocateArray<uint32_t>(batch.rows());
  for (size_t row = 0; row < distributions.size(); ++row)
    order.get()[next[distributions[row]]++] = row;
  return batch.Select({std::move(order), batch.rows()});
}

}  // namespace

StagedRows StageRows(const TableShape& shape, const Batch& batch, size_t* failed_row) {
  CHECK(batch.width() == shape.fields.size());
  CheckNotNull(shape, batch, failed_row);
  StagedRows staged{.rows = batch.rows()};
  if (staged.rows == 0) return staged;
  const bool hashed = shape.distribution == DistributionKind::kHash;
  const Batch sorted = hashed ? SortByDistribution(shape, batch, staged.distribution_rows) : batch;
  // The counts, and each row's place in the file's order.
  if (hashed) staged.bytes = (kDistributions + staged.rows) * sizeof(uint32_t);
  staged.bytes += shape.indexes.size() * staged.rows * sizeof(uint64_t);
  for (size_t i = 0; i < batch.width(); ++i) {
    Vector column = Compact(shape.fields[i].type, sorted.column(i), kStagedDictionaryEntries);
    staged.bytes += sizeof(Vector) + column.MemoryBytes();
    if (column.constant) staged.bytes += staged.rows * (LayoutBytes(column.layout) + 1);
    if (column.dictionary != nullptr) staged.bytes += column.dictionary->MemoryBytes();
    staged.columns.push_back(std::move(column));
  }
  const TableDesign& design = DesignOf(shape);
  if (design.partitions() > 1) {
    staged.partitions = PartitionsOfKeys(shape, staged.columns[PartitionColumn(shape)]);
    staged.bytes += staged.rows * (sizeof(uint16_t) + sizeof(uint32_t));
  }
  if (!design.order.empty()) staged.bytes += staged.rows * sizeof(uint64_t);
  return staged;
}

Vector TakeColumn(const TableShape& shape, std::span<StagedRows> parts, size_t column) {
  std::vector<Vector> pieces;
  pieces.reserve(parts.size());
  for (StagedRows& part : parts) pieces.push_back(std::move(part.columns[column]));
  return Concatenate(shape.fields[column].type, pieces);
}

std::string NotNullMessage(std::string_view column, std::string_view table) {
  return fmt::format(R"(null value in column "{}" of relation "{}" violates not-null constraint)",
                     column, table);
}

Vector Compact(const Type& type, const Vector& vector, size_t most_entries) {
  if (vector.constant || vector.size == 0) return Detach(vector);
  if (type.representation() != Representation::kString) {
    return Detach(vector.layout <= Layout::kInt128 ? Narrow(vector) : vector);
  }
  if (vector.dictionary != nullptr && vector.dictionary->size <= most_entries)
    return Detach(vector);
  const Vector strings = Flatten(vector);
  return Detach(TryDictionary(strings, most_entries).value_or(strings));
}

}  // namespace threescore
