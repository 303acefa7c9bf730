#include "engine/execution/join/pair_search.h"

#include <algorithm>

namespace threescore {
namespace {

constexpr size_t kQuotaGrowth = 4;

std::vector<ExprPtr> Sides(std::span<const JoinBound> bounds, ExprPtr JoinBound::* side) {
  std::vector<ExprPtr> sides;
  for (const JoinBound& bound : bounds) sides.push_back(bound.*side);
  return sides;
}

// Class 22, such as an overflow.
bool IsDataException(const SqlError& error) {
  constexpr int kSubclassBits = 24;
  return static_cast<uint64_t>(error.state()) >> kSubclassBits == PackSqlState("22");
}

}  // namespace

std::unique_ptr<RangeIndex> TryToIndex(const JoinTable& table, std::span<const JoinBound> bounds,
                                       std::span<const ColumnId> columns,
                                       const Environment& environment,
                                       const std::function<void()>& poll) try {
  Evaluator evaluator(Sides(bounds, &JoinBound::right), columns, environment);
  std::vector<Batch> parts;
  const Batch& rows = table.rows();
  for (size_t offset = 0; offset < rows.rows(); offset += kBatchRows) {
    poll();
    const size_t size = std::min(kBatchRows, rows.rows() - offset);
    parts.emplace_back(size, evaluator.Evaluate(rows.Slice(offset, size)));
  }
  std::vector<Type> types;
  for (const JoinBound& bound : bounds) types.push_back(bound.right->type);
  const Batch all = Concatenate(types, parts);
  std::vector<Vector> values;
  values.reserve(bounds.size());
  for (size_t i = 0; i < bounds.size(); ++i) values.push_back(all.column(i));
  return std::make_unique<RangeIndex>(table, bounds, values, poll);
} catch (const SqlError& error) {
  if (!IsDataException(error)) throw;
  return nullptr;
}

PairSearch::PairSearch(std::span<const JoinBound> bounds, std::span<const ColumnId> probe_columns,
                       const Environment& environment)
    : limits_(Sides(bounds, &JoinBound::left), probe_columns, environment) {}

void PairSearch::Start(const Batch& probe, const Selection& hits, const int32_t* keys,
                       const JoinTable& table, const RangeIndex* index, const uint8_t* decided) {
  index_ = index;
  decided_ = decided;
  next_ = 0;
  quota_ = decided != nullptr ? 1 : kBatchRows;
  if (index != nullptr) {
    try {
      open_ = index->Find(
          hits, keys, limits_.Evaluate(hits.size() == probe.rows() ? probe : probe.Select(hits)));
    } catch (const SqlError& error) {
      if (!IsDataException(error)) throw;
      open_ = index->Find(hits, keys, {});
    }
    return;
  }
  unindexed_rows_ = table.RowsOf(0).data();
  for (const uint32_t row : std::span(hits.rows(), hits.size())) {
    const std::span matches = table.RowsOf(keys[row]);
    const auto first = static_cast<uint32_t>(matches.data() - unindexed_rows_);
    open_.push_back({row, first, static_cast<uint32_t>(first + matches.size())});
  }
}

Pairs PairSearch::Next() {
  const auto probe_rows = AllocateArray<uint32_t>(kBatchRows);
  const auto build_rows = AllocateArray<uint32_t>(kBatchRows);
  size_t count = 0;
  while (next_ < open_.size() && count < kBatchRows) {
    Candidates& candidates = open_[next_];
    if (decided_ != nullptr && decided_[candidates.probe_row] != 0)
      candidates.next = candidates.end;
    size_t taken = std::min({quota_, kBatchRows - count, size_t{candidates.end - candidates.next}});
    if (index_ != nullptr) {
      taken = index_->Take(candidates, taken, build_rows.get() + count);
    } else {
      std::copy_n(unindexed_rows_ + candidates.next, taken, build_rows.get() + count);
      candidates.next += taken;
    }
    std::fill_n(probe_rows.get() + count, taken, candidates.probe_row);
    count += taken;
    if (decided_ != nullptr || candidates.next == candidates.end) ++next_;
  }
  if (next_ == open_.size()) {
    std::erase_if(open_, [](const Candidates& range) { return range.next == range.end; });
    next_ = 0;
    quota_ = std::min(quota_ * kQuotaGrowth, kBatchRows);
  }
  return {{probe_rows, count}, {build_rows, count}};
}

}  // namespace threescore
