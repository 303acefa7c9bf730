#include "engine/execution/scan/key_search.h"

#include <algorithm>

namespace threescore {
namespace {

// Finding and fetching a row by its key costs about as much as scanning this many.
constexpr size_t kRowsPerHit = 64;

// Row i is row i / `run` % `size` of the vector.
Vector Cycle(const Vector& vector, size_t run, size_t rows) {
  auto picked = AllocateArray<uint32_t>(rows);
  for (size_t i = 0; i < rows; ++i) picked.get()[i] = i / run % vector.size;
  return Take(vector, {std::move(picked), rows});
}

Vector VectorOf(const Type& type, const std::vector<ExprPtr>& constants) {
  std::vector<Value> values;
  values.reserve(constants.size());
  for (const ExprPtr& constant : constants) values.push_back(constant->value);
  return Vector::FromValues(type.Unconstrained(), values);
}

}  // namespace

KeySearch::KeySearch(const Scan& scan, const NodeContext& context) {
  if (!scan.lookup) return;
  const KeyLookup& lookup = *scan.lookup;
  const Batch* joined = lookup.join ? context.FindLookupKeys(*lookup.join) : nullptr;
  if (lookup.join && joined == nullptr) return;
  size_t run = joined != nullptr ? joined->rows() : 1, count = run;
  for (const KeyLookup::Part& part : lookup.parts)
    count *= std::max<size_t>(part.constants.size(), 1);
  if (count > kMostLookupKeys) return;

  key_ = KeyDefinition(scan.table->shape, scan.table->shape.indexes[lookup.index]);
  IndexEntries entries;
  if (count > 0) {
    KeyVectors keys;  // Every combination.
    for (const KeyLookup::Part& part : lookup.parts) {
      if (part.join_key) {
        keys.columns.push_back(Cycle(joined->column(*part.join_key), 1, count));
      } else {
        keys.columns.push_back(
            Cycle(VectorOf(part.constants[0]->type, part.constants), run, count));
        run *= part.constants.size();
      }
    }
    AddEntries(key_.types, keys, key_.with_nulls, 0, entries);
    SortEntries(entries);
  }
  sought_.emplace(std::move(entries));
}

std::optional<std::vector<uint32_t>> KeySearch::RowsIn(const ColumnFile& file, uint64_t file_rows,
                                                       const RowSet* deleted) const {
  if (!sought_) return std::nullopt;
  const size_t most = file_rows / kRowsPerHit + 4;
  if (sought_->hashes().size() > most) return std::nullopt;
  const std::shared_ptr<const KeyIndex> index =
      DerivesIndexes(file_rows) ? IndexOf(file, nullptr, key_) : file.StoredIndex(*key_.stored);
  IndexEntries found;
  if (index == nullptr || !index->Find(*sought_, found, most)) return std::nullopt;
  std::vector<uint32_t> rows(found.size());
  std::ranges::transform(found, rows.begin(), RowOfEntry);
  if (deleted != nullptr) {
    std::erase_if(rows, [&](uint32_t row) { return deleted->CountIn(row, 1) > 0; });
  }
  std::ranges::sort(rows);
  return rows;
}

}  // namespace threescore
