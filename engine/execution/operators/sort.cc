#include "engine/execution/operators/sort.h"

#include <algorithm>

#include "engine/execution/row_buffer.h"
#include "engine/execution/scan/top_cutoff.h"
#include "engine/expression/evaluator.h"

namespace threescore {
namespace {

// What SortRows needs for each row and key while it runs.
constexpr size_t kSortBytesPerKey = 16;
constexpr size_t kMinRowsPerRange = 2 * kBatchRows;
constexpr size_t kSamplesPerRange = 256;

constexpr ColumnId kFirstKey = 0;

// Whether the column kFirstKey sorts no later than `value`. Never NULL.
ExprPtr NotAfter(const OrderKey& key, const Value& value) {
  const ExprPtr column = MakeColumn(kFirstKey, key.type);
  const ExprPtr is_null = MakeIsNull(column);
  if (value.is_null()) return key.nulls_first ? is_null : MakeBool(true);
  const CompareOp op = key.descending ? CompareOp::kGreaterOrEqual : CompareOp::kLessOrEqual;
  const ExprPtr as_early = MakeCompare(op, column, MakeConstant(value, key.type));
  return key.nulls_first ? MakeOr({is_null, as_early}) : MakeAnd({as_early, MakeNot(is_null)});
}

// Cuts many rows into ranges of their first key, by a sample, so that threads sort one each and
// nothing is merged.
class RangeSorter {
 public:
  RangeSorter(std::vector<OrderKey> keys, std::vector<Type> types, size_t limit,
              std::shared_ptr<RowBuffer> buffer, NodeContext& context)
      : keys_(std::move(keys)),
        types_(std::move(types)),
        limit_(limit),
        buffer_(std::move(buffer)),
        context_(context) {}

  // Returns the number of ranges.
  size_t Prepare() {
    const size_t rows = buffer_->rows();
    input_ = buffer_->TakeBatches();
    const size_t ranges =
        limit_ < rows ? 1 : std::clamp<size_t>(rows / kMinRowsPerRange, 1, context_.threads());
    if (ranges > 1) ChooseBorders(ranges, rows);
    sorted_.resize(ranges);
    return ranges;
  }

  void SortRange(size_t range) {
    std::vector<Batch> parts = borders_.empty() ? std::move(input_) : RowsInRange(range);
    sorted_[range] = Sorted(ConcatenateIfRoom(types_, std::exchange(parts, {}), context_.memory),
                            keys_, limit_, context_);
    // One thread reads the result, so the rows are gathered while several are at work.
    if (!borders_.empty()) sorted_[range].Materialize();
  }

  std::vector<Batch> TakeSorted() {
    input_.clear();
    return std::move(sorted_);
  }

 private:
  void ChooseBorders(size_t ranges, size_t rows) {
    const OrderKey key = {0, keys_[0].type, keys_[0].descending, keys_[0].nulls_first};
    const size_t step = rows / (ranges * kSamplesPerRange);
    std::vector<Value> values;
    size_t row = 0;
    for (const Batch& batch : input_) {
      for (; row < batch.rows(); row += step)
        values.push_back(batch.column(keys_[0].position).ValueAt(key.type, row));
      row -= batch.rows();
    }
    const Batch sample = Sorted({values.size(), {Vector::FromValues(key.type, values)}}, {&key, 1},
                                SIZE_MAX, context_);
    for (size_t range = 1; range < ranges; ++range) {
      borders_.push_back(
          NotAfter(key, sample.column(0).ValueAt(key.type, range * values.size() / ranges)));
    }
  }

  std::vector<Batch> RowsInRange(size_t range) const {
    const ExprPtr within = MakeAnd({range < borders_.size() ? borders_[range] : nullptr,
                                    range > 0 ? MakeNot(borders_[range - 1]) : nullptr});
    RowFilter filter(within, std::span(&kFirstKey, 1), context_.environment);
    std::vector<Batch> parts;
    for (const Batch& batch : input_) {
      context_.runner.CheckRunning();
      const Selection kept = filter.Matches(batch.Project({&keys_[0].position, 1}));
      if (kept.size() > 0) parts.push_back(batch.Select(kept));
    }
    return parts;
  }

  std::vector<OrderKey> keys_;
  std::vector<Type> types_;
  size_t limit_;
  std::shared_ptr<RowBuffer> buffer_;  // Holds the charge for the rows.
  NodeContext& context_;
  std::vector<Batch> input_, sorted_;
  std::vector<ExprPtr> borders_;  // True up to the end of each range but the last.
};

class SortEachDistribution final : public Operator {
 public:
  SortEachDistribution(std::vector<OrderKey> keys, std::vector<Type> types, NodeContext& context)
      : keys_(std::move(keys)),
        types_(std::move(types)),
        context_(context),
        memory_(context.memory) {}

  void Consume(Batch batch) override {
    if (held_.empty()) memory_.Resize(0);
    memory_.Grow(batch.MemoryBytes());
    held_.push_back(ShouldDetach(batch.rows(), held_.size()) ? Detach(batch) : std::move(batch));
  }
  void EndDistribution() override {
    const Batch rows = ConcatenateIfRoom(types_, std::exchange(held_, {}), context_.memory);
    output_.Reset(Sorted(rows, keys_, SIZE_MAX, context_));
  }
  void EndInput() override { EndDistribution(); }
  std::optional<Batch> Produce() override { return output_.Next(); }

 private:
  std::vector<OrderKey> keys_;
  std::vector<Type> types_;
  NodeContext& context_;
  MemoryReservation memory_;
  std::vector<Batch> held_;
  BatchSlicer output_;
};

// Keeps the first `limit` rows that one driver sees. Once it has that many, the first key of the
// last of them rules out most later rows before anything else of them is gathered.
class TopRowsOperator final : public Operator {
 public:
  TopRowsOperator(std::vector<OrderKey> keys, std::vector<Type> types, size_t limit,
                  TopCutoff* scan_cutoff, NodeContext& context)
      : keys_(std::move(keys)),
        types_(std::move(types)),
        limit_(limit),
        scan_cutoff_(scan_cutoff),
        context_(context),
        memory_(context.memory) {}

  void Consume(Batch batch) override {
    if (cutoff_) {
      const Selection kept = cutoff_->Matches(batch.Project({&keys_[0].position, 1}));
      if (kept.size() == 0) return;
      if (kept.size() < batch.rows()) batch = batch.Select(kept);
    }
    if (batch.rows() > limit_) batch = Sorted(batch, keys_, limit_, context_);
    held_rows_ += batch.rows();
    memory_.Grow(batch.MemoryBytes());
    held_.push_back(Detach(batch));
    if (held_rows_ >= (cutoff_ ? 2 : 1) * limit_) Cut();
  }
  void EndInput() override { output_.Reset(Concatenate(types_, held_)); }
  std::optional<Batch> Produce() override { return output_.Next(); }

 private:
  void Cut() {
    held_ = {Detach(Sorted(Concatenate(types_, held_), keys_, limit_, context_))};
    held_rows_ = limit_;
    memory_.Resize(held_[0].MemoryBytes());

    const OrderKey& key = keys_[0];
    const Value last = held_[0].column(key.position).ValueAt(key.type, limit_ - 1);
    if (scan_cutoff_ != nullptr) scan_cutoff_->Tighten(last);
    cutoff_.emplace(NotAfter(key, last), std::span(&kFirstKey, 1), context_.environment);
  }

  std::vector<OrderKey> keys_;
  std::vector<Type> types_;
  size_t limit_;
  TopCutoff* scan_cutoff_;  // Or null.
  NodeContext& context_;
  MemoryReservation memory_;
  std::vector<Batch> held_;
  size_t held_rows_ = 0;
  std::optional<RowFilter> cutoff_;
  BatchSlicer output_;
};

}  // namespace

Batch Sorted(const Batch& rows, std::span<const OrderKey> keys, size_t limit,
             const NodeContext& context) {
  MemoryReservation scratch(context.memory);
  scratch.Resize(rows.rows() * (keys.size() + 1) * kSortBytesPerKey);
  return rows.Select(SortRows(rows, keys, limit, [&] { context.runner.CheckRunning(); }));
}

std::vector<OrderKey> ResolveOrder(std::span<const SortKey> keys, std::span<const Column> columns) {
  std::vector<OrderKey> order;
  for (const SortKey& key : keys) {
    const size_t position = PositionIn(columns, key.column);
    order.push_back({position, columns[position].type, key.descending, key.nulls_first});
  }
  return order;
}

Stream AddSort(const Sort& sort, Stream stream, NodeContext& context, Fragment& fragment,
               TopCutoff* cutoff) {
  if (sort.keys.empty()) return Gather(std::move(stream), context, fragment);
  std::vector<Column> columns = stream.columns();
  const std::vector<OrderKey> keys = ResolveOrder(sort.keys, columns);
  const std::vector<Type> types = stream.types();
  const size_t limit = std::max<size_t>(1, sort.limit.value_or(SIZE_MAX));
  if (limit <= UINT32_MAX) {
    stream.Then([=, &context](const DriverState&) {
      return std::make_unique<TopRowsOperator>(keys, types, limit, cutoff, context);
    });
  }
  const auto sorter = std::make_shared<RangeSorter>(
      keys, types, limit, Buffer(std::move(stream), context, fragment), context);
  fragment.push_back(MakeLoopStage([sorter] { return sorter->Prepare(); },
                                   [sorter](size_t range) { sorter->SortRange(range); }));
  return {MakeBatchSource([sorter] { return sorter->TakeSorted(); }), std::move(columns), true};
}

void AddSortWithinDistributions(std::span<const SortKey> keys, Stream& stream,
                                NodeContext& context) {
  if (keys.empty()) return;
  stream.Then([order = ResolveOrder(keys, stream.columns()), types = stream.types(),
               &context](const DriverState&) {
    return std::make_unique<SortEachDistribution>(order, types, context);
  });
}

}  // namespace threescore
