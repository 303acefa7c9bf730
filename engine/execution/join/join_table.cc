#include "engine/execution/join/join_table.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "engine/execution/keys/cancellable_ranges.h"
#include "engine/vector/masks.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

std::vector<Type> KeyTypes(std::span<const JoinKeyColumn> keys) {
  std::vector<Type> types(keys.size());
  std::ranges::transform(keys, types.begin(), &JoinKeyColumn::type);
  return types;
}

// Other keys are numbered one by one before they reach the table.
bool PaysToShare(std::span<const JoinKeyColumn> keys, size_t rows, const WorkerPool& pool) {
  const auto is_integer = [](const JoinKeyColumn& key) {
    return key.type.representation() == Representation::kInteger;
  };
  return rows >= 3 * kBatchRows && pool.threads() > 1 && !keys.empty() &&
         std::ranges::all_of(keys, is_integer);
}

}  // namespace

JoinTable::JoinTable(Batch rows, std::span<const JoinKeyColumn> keys, WorkerPool* pool,
                     const std::function<void(size_t)>& poll)
    : rows_(std::move(rows)), keys_(KeyTypes(keys), static_cast<double>(rows_.rows())) {
  CHECK(rows_.rows() <= kMostUnspilledRows);
  if (rows_.rows() == 0) return;
  Batch key_rows(rows_.rows());
  Mask null_keys;
  for (const JoinKeyColumn& key : keys) {
    Vector column = Expand(rows_.column(key.position));
    if (column.layout <= Layout::kInt64 && !column.dictionary) column.bounds = ExactBounds(column);
    if (!key.nulls_equal) null_keys = OrMasks(null_keys, column.nulls, column.size);
    key_rows.AddColumn(std::move(column));
  }
  has_null_key_ = null_keys && CountSet(null_keys.get(), rows_.rows()) > 0;
  Selection linked;
  if (has_null_key_) {
    linked = Selection::FromMask(NotMask(null_keys.get(), rows_.rows()), rows_.rows());
    key_rows = key_rows.Select(linked);
  }

  const size_t count = key_rows.rows();
  const size_t list_bytes = count * sizeof(int32_t);
  poll(list_bytes);
  const auto key_of_row = AllocateArray<int32_t>(count);
  const auto poll_with_list = [&](size_t bytes) { poll(list_bytes + bytes); };
  size_t distinct = 0;
  if (pool != nullptr && PaysToShare(keys, count, *pool)) {
    poll_with_list(keys_.PeakBytes(count) + count * keys.size() * sizeof(int64_t));
    std::vector<Vector> columns(keys.size());
    for (size_t i = 0; i < keys.size(); ++i) columns[i] = key_rows.column(i);
    distinct = keys_.InsertAll(columns, count, *pool, key_of_row.get());
  } else {
    distinct = InsertInBatches(key_rows, key_of_row.get(), poll_with_list);
  }
  keys_.Seal();
  if (distinct == rows_.rows()) return;

  // A counting sort, from the back, so that each key's end turns into its start.
  poll(2 * list_bytes + keys_.MemoryBytes() + keys_.size() * sizeof(uint32_t));
  starts_.resize(keys_.size() + 1);
  InCancellableRanges(count, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) ++starts_[key_of_row.get()[i]];
  });
  most_rows_per_key_ = std::ranges::max(starts_);
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  rows_by_key_.resize(count + kReadableRows);
  const uint32_t* row_numbers = has_null_key_ ? linked.rows() : nullptr;
  InCancellableRanges(count, [&](size_t begin, size_t end) {
    for (size_t i = count - begin; i-- > count - end;)
      rows_by_key_[--starts_[key_of_row.get()[i]]] = row_numbers != nullptr ? row_numbers[i] : i;
  });
}

size_t JoinTable::InsertInBatches(const Batch& keys, int32_t* ids,
                                  const std::function<void(size_t)>& poll) {
  std::vector<Vector> slices(keys.width());
  for (size_t offset = 0; offset < keys.rows(); offset += kBatchRows) {
    const size_t size = std::min(kBatchRows, keys.rows() - offset);
    poll(keys_.PeakBytes(size));
    for (size_t i = 0; i < keys.width(); ++i) slices[i] = Slice(keys.column(i), offset, size);
    const Vector found = ConvertWidth(keys_.Insert(slices, size).ids, Layout::kInt32);
    std::copy_n(found.values<int32_t>(), size, ids + offset);
  }
  return keys_.size();
}

size_t JoinTable::MemoryBytes() const {
  return keys_.MemoryBytes() + (starts_.size() + rows_by_key_.size()) * sizeof(uint32_t) +
         (matched_ ? rows_.rows() : 0);
}

void JoinTable::TrackMatches() { matched_ = FilledMask(rows_.rows(), false); }

void JoinTable::MarkMatched(std::span<const uint32_t> rows) {
  uint8_t* matched = matched_.get();
  for (const uint32_t row : rows) std::atomic_ref(matched[row]).store(1, std::memory_order_relaxed);
}

bool JoinTable::IsMatched(uint32_t row) const {
  return std::atomic_ref(matched_.get()[row]).load(std::memory_order_relaxed) != 0;
}

Selection JoinTable::Rows(bool matched) const {
  return Selection::FromMask(matched ? matched_ : NotMask(matched_.get(), rows_.rows()),
                             rows_.rows());
}

}  // namespace threescore
