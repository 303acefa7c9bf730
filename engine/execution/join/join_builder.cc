#include "engine/execution/join/join_builder.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/execution/join/shared_filters.h"
#include "engine/execution/scan/key_search.h"
#include "engine/vector/masks.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

// One table of fewer rows stays in the cache anyway, and is quicker to make than 60.
constexpr size_t kMinRowsForTablePerDistribution = 16384;

bool HasNullRow(const Vector& column) {
  if (column.nulls == nullptr || column.constant) return column.IsNull(0);
  return CountSet(column.nulls.get(), column.size) > 0;
}

}  // namespace

JoinBuilder::JoinBuilder(const Join& join, const Stream& build, std::vector<BoundRange> ranges,
                         NodeContext& context)
    : built_{{.join = join, .build_columns = build.columns(), .build_types = build.types()}},
      context_(context),
      ranges_(std::move(ranges)) {
  if (join.lookup) lookup_keys_ = &context.lookup_keys[*join.lookup];
  for (const JoinKey& key : join.keys) {
    const size_t position = build.PositionOf(key.right);
    const Type& type = built_.build_types[position];
    built_.build_keys.push_back({position, type, key.nulls_equal});
    if (key.filter && type.representation() == Representation::kInteger) {
      filters_.push_back({*key.filter, position, &context.join_filters[*key.filter]});
    }
  }
}

Sink& JoinBuilder::Expect(const Stream& probe, bool colocated) {
  colocated_ = colocated;
  built_.probe_columns = probe.columns();
  for (const JoinKey& key : built_.join.keys)
    built_.probe_keys.push_back(probe.PositionOf(key.left));
  const bool hashes = !colocated && !built_.build_keys.empty();
  return buffer_.emplace(built_.build_types, hashes ? SpilledBuild::RouterOf(built_, 0) : nullptr,
                         context_);
}

size_t JoinBuilder::Prepare() {
  built_.build_rows = buffer_->rows();
  spills_ = buffer_->spilled() || !TablesFit();
  return spills_ ? unwritten_shares_ = buffer_->shares() : PrepareTables();
}

bool JoinBuilder::TablesFit() const {
  size_t row_bytes = 0;
  std::array<size_t, kDistributions> table_rows{};
  buffer_->VisitHeld([&](const HeldBatch& batch) {
    row_bytes += batch.memory_bytes();
    table_rows[colocated_ ? batch.part : 0] += batch.rows();
  });
  if (std::ranges::max(table_rows) > kMostUnspilledRows) return false;
  // The rows are charged already, so half of them stands for all in the test of what is left.
  const size_t bytes = built_.TableBytesFor(built_.build_rows, row_bytes) + row_bytes / 2;
  return built_.build_rows == 0 || !MemoryReservation(context_.memory).ShouldSpill(bytes);
}

size_t JoinBuilder::PrepareTables() {
  const bool split = colocated_ && built_.build_rows >= kMinRowsForTablePerDistribution;
  parts_.resize(split ? kDistributions : 1);
  built_.is_whole = true;
  built_.tables.resize(parts_.size());
  built_.indexes.resize(parts_.size());
  for (HeldBatch& held : buffer_->TakeHeld()) {
    std::vector<Batch>& part = parts_[split ? held.part : 0];
    const Batch& rows = part.emplace_back(held.Take());
    for (FilterJob& filter : filters_) filter.keys.push_back(Expand(rows.column(filter.position)));
  }
  if (lookup_keys_ != nullptr && built_.build_rows <= kMostLookupKeys) ShareLookupKeys();
  if (built_.build_rows > 0) NarrowRanges();
  for (size_t i = 0; i < parts_.size(); ++i) memory_.emplace_back(context_.memory);
  one_job_ = built_.build_rows < kBatchRows;
  return one_job_ ? 1 : filters_.size() + parts_.size();
}

void JoinBuilder::RunJob(size_t job) {
  if (spills_) {
    buffer_->WriteShare(job);
    if (--unwritten_shares_ == 0) FinishSpilling();
    return;
  }
  for (const size_t end = one_job_ ? filters_.size() + parts_.size() : job + 1; job < end; ++job) {
    if (job < filters_.size()) {
      const std::vector<Vector> keys = std::exchange(filters_[job].keys, {});
      BuildFilter(filters_[job], [&](const auto& visit) {
        for (const Vector& part : keys) {
          context_.runner.CheckRunning();
          visit(part);
        }
      });
      continue;
    }
    const size_t part = job - filters_.size();
    built_.BuildTable(part, std::move(parts_[part]), memory_[part], context_);
    if (built_.join.null_aware && built_.tables[part])
      built_.has_null_key = built_.tables[part]->has_null_key();
  }
}

void JoinBuilder::ShareLookupKeys() {
  auto keys = std::make_shared<Batch>(built_.build_rows);
  for (const JoinKeyColumn& key : built_.build_keys) {
    std::vector<Vector> pieces;
    for (const std::vector<Batch>& part : parts_) {
      for (const Batch& batch : part) pieces.push_back(batch.column(key.position));
    }
    keys->AddColumn(Concatenate(key.type, pieces));
  }
  *lookup_keys_ = std::move(keys);
}

void JoinBuilder::NarrowRanges() const {
  for (const auto& [column, is_lower, range] : ranges_) {
    const size_t position = PositionIn(built_.build_columns, column);
    IntRange all{INT64_MAX, INT64_MIN};
    for (const std::vector<Batch>& part : parts_) {
      for (const Batch& batch : part) {
        if (batch.rows() == 0) continue;
        const IntRange bounds = ExactBounds(batch.column(position));
        all = {std::min(all.min, bounds.min), std::max(all.max, bounds.max)};
      }
    }
    *range = is_lower ? IntRange{.min = all.min} : IntRange{.max = all.max};
  }
}

void JoinBuilder::BuildFilter(const FilterJob& job, const FilterKeys& keys) {
  if (SharedJoinFilters* shared = context_.shared_filters) {
    shared->Publish(job.id, built_.build_types[job.position], keys, built_.build_rows);
    if (!shared->IsUsedLocally(job.id)) return;
  }
  *job.result = std::make_shared<JoinFilter>(keys, context_.memory);
}

// One more reading of the rows gives all that must be known of them as a whole.
void JoinBuilder::FinishSpilling() {
  spilled_.emplace(built_, buffer_->TakeParts(), context_);
  const bool null_aware = built_.join.null_aware;
  if (filters_.empty() && !null_aware) return;
  HeldRows keys(context_.memory);
  spilled_->VisitRows([&](const Batch& rows) {
    if (null_aware) built_.has_null_key |= HasNullRow(rows.column(built_.build_keys[0].position));
    if (filters_.empty()) return;
    Batch filtered(rows.rows());
    for (const FilterJob& job : filters_) filtered.AddColumn(Expand(rows.column(job.position)));
    keys.Add(std::move(filtered));
    if (keys.ShouldSpill()) keys.Spill([this] { context_.runner.CheckRunning(); });
  });
  const std::vector<HeldBatch> batches = keys.Take();
  for (size_t i = 0; i < filters_.size(); ++i) {
    BuildFilter(filters_[i], [&](const auto& visit) {
      for (const HeldBatch& batch : batches) {
        context_.runner.CheckRunning();
        visit(batch.Load().column(i));
      }
    });
  }
}

}  // namespace threescore
