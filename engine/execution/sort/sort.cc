#include "engine/execution/sort/sort.h"

#include <algorithm>
#include <deque>
#include <numeric>

#include "engine/execution/row_buffer.h"
#include "engine/execution/scan/top_cutoff.h"
#include "engine/execution/sort/merge_source.h"
#include "engine/expression/evaluator.h"

namespace threescore {
namespace {

constexpr size_t kMinRowsPerRange = 2 * kBatchRows;
constexpr size_t kSamplesPerRange = 256;

constexpr ColumnId kFirstKey = 0;
// Later keys seldom decide whether a row is among the first.
constexpr size_t kMostCutoffKeys = 3;

// Whether the column sorts no later than `value`. Never NULL.
ExprPtr NotAfter(const OrderKey& key, const Value& value, ColumnId id = kFirstKey) {
  const ExprPtr column = MakeColumn(id, key.type);
  const ExprPtr is_null = MakeIsNull(column);
  if (value.is_null()) return key.nulls_first ? is_null : MakeBool(true);
  const CompareOp op = key.descending ? CompareOp::kGreaterOrEqual : CompareOp::kLessOrEqual;
  const ExprPtr as_early = MakeCompare(op, column, MakeConstant(value, key.type));
  return key.nulls_first ? MakeOr({is_null, as_early}) : MakeAnd({as_early, MakeNot(is_null)});
}

// The same for several keys, whose columns are numbered from `id`, and a row of `sorted`.
ExprPtr NotAfterRow(std::span<const OrderKey> keys, const Batch& sorted, size_t row,
                    ColumnId id = kFirstKey) {
  const OrderKey& key = keys.front();
  const Value value = sorted.column(key.position).ValueAt(key.type, row);
  ExprPtr as_early = NotAfter(key, value, id);
  if (keys.size() == 1) return as_early;
  const OrderKey reversed{key.position, key.type, !key.descending, !key.nulls_first};
  const ExprPtr earlier = MakeNot(NotAfter(reversed, value, id));
  return MakeAnd({as_early, MakeOr({earlier, NotAfterRow(keys.subspan(1), sorted, row, id + 1)})});
}

// Cuts many rows into ranges of their first key, by a sample, so that threads sort one each and
// nothing is merged.
class RangeSorter {
 public:
  RangeSorter(const SortShape& shape, const NodeContext& context)
      : keys_(shape.keys), types_(shape.types), limit_(shape.limit), context_(context) {}

  // Returns the number of ranges.
  size_t Prepare(std::vector<Batch> input) {
    input_ = std::move(input);
    size_t rows = 0;
    for (const Batch& batch : input_) rows += batch.rows();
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
    for (size_t i = 0; !borders_.empty() && i < types_.size(); ++i) {
      context_.runner.CheckRunning();
      sorted_[range].column(i);
    }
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

  const std::vector<OrderKey>& keys_;
  const std::vector<Type>& types_;
  size_t limit_;
  const NodeContext& context_;
  std::vector<Batch> input_, sorted_;
  std::vector<ExprPtr> borders_;  // True up to the end of each range but the last.
};

// Takes all rows, sorts them in memory if none were spilled and otherwise finishes the runs, and is
// then their source.
class WholeSort final : public Sink, public Source {
 public:
  WholeSort(SortShape shape, NodeContext& context)
      : shape_(std::make_shared<SortShape>(std::move(shape))),
        context_(context),
        in_memory_(*shape_, context) {
    for (size_t i = 0; i < context.threads(); ++i) shares_.emplace_back(*shape_, context);
  }

  void Consume(Batch batch, size_t driver, const DriverState& /*state*/) override {
    shares_[driver].Add(std::move(batch));
  }

  // Returns the number of jobs.
  size_t Prepare() {
    spilled_ =
        std::ranges::any_of(shares_, [](RunCollector& each) { return !each.runs().empty(); });
    if (spilled_) return shares_.size();
    std::vector<Batch> input;
    for (RunCollector& share : shares_) {
      std::ranges::move(share.rows().TakeUnspilled(), std::back_inserter(input));
    }
    return in_memory_.Prepare(std::move(input));
  }
  void RunJob(size_t job) { spilled_ ? shares_[job].WriteRun() : in_memory_.SortRange(job); }

  size_t Open() override {
    std::vector<SortedRun> runs;
    for (RunCollector& share : shares_) std::ranges::move(share.runs(), std::back_inserter(runs));
    output_ = spilled_ ? MakeMergeSource(shape_, std::move(runs), context_)
                       : MakeBatchSource([this] { return in_memory_.TakeSorted(); });
    return output_->Open();
  }
  std::unique_ptr<Reader> NewReader() override { return output_->NewReader(); }

 private:
  std::shared_ptr<const SortShape> shape_;
  NodeContext& context_;
  std::deque<RunCollector> shares_;  // By driver. They hold the charge for rows in memory.
  RangeSorter in_memory_;
  bool spilled_ = false;
  std::shared_ptr<Source> output_;
};

class SortEachDistribution final : public Operator {
 public:
  SortEachDistribution(SortShape shape, const NodeContext& context)
      : shape_(std::move(shape)), sorter_(shape_, context) {}

  void Consume(Batch batch) override { sorter_.Add(std::move(batch)); }
  void EndDistribution() override { sorter_.Sort(); }
  void EndInput() override { sorter_.Sort(); }
  std::optional<Batch> Produce() override { return sorter_.Next(); }

 private:
  SortShape shape_;
  SpillingSorter sorter_;
};

// Keeps the first `limit` rows that one driver sees. Once it has that many, the first keys of the
// last of them rule out most later rows before anything else of them is gathered. If they
// are too many to hold, it passes them on.
class TopRowsOperator final : public Operator {
 public:
  TopRowsOperator(std::vector<OrderKey> keys, std::vector<Type> types, size_t limit,
                  TopCutoff* scan_cutoff, NodeContext& context)
      : keys_(std::move(keys)),
        types_(std::move(types)),
        limit_(limit),
        scan_cutoff_(scan_cutoff),
        context_(context),
        memory_(context.memory) {
    for (size_t i = 0; i < std::min(keys_.size(), kMostCutoffKeys); ++i)
      cutoff_positions_.push_back(keys_[i].position);
  }

  void Consume(Batch batch) override {
    if (cutoff_) {
      const Selection kept = cutoff_->Matches(batch.Project(cutoff_positions_));
      if (kept.size() == 0) return;
      if (kept.size() < batch.rows()) batch = batch.Select(kept);
    }
    if (batch.rows() > limit_) batch = Sorted(batch, keys_, limit_, context_);
    held_rows_ += batch.rows();
    memory_.Grow(batch.MemoryBytes());
    held_.push_back(Detach(batch));
    if (held_rows_ >= (cutoff_ ? 2 : 1) * limit_) Cut();
    if (memory_.ShouldSpill(memory_.bytes())) PassOn();
  }
  void EndInput() override { PassOn(); }
  std::optional<Batch> Produce() override { return output_.Next(); }

 private:
  void PassOn() {
    output_.Reset(Concatenate(types_, std::exchange(held_, {})));
    held_rows_ = 0;
    memory_.Resize(0);
  }

  void Cut() {
    held_ = {Detach(Sorted(Concatenate(types_, held_), keys_, limit_, context_))};
    held_rows_ = limit_;
    memory_.Resize(held_[0].MemoryBytes());

    const OrderKey& key = keys_[0];
    if (scan_cutoff_ != nullptr)
      scan_cutoff_->Tighten(held_[0].column(key.position).ValueAt(key.type, limit_ - 1));
    std::vector<ColumnId> ids(cutoff_positions_.size());
    std::iota(ids.begin(), ids.end(), kFirstKey);
    cutoff_.emplace(NotAfterRow(std::span(keys_).first(ids.size()), held_[0], limit_ - 1), ids,
                    context_.environment);
  }

  std::vector<OrderKey> keys_;
  std::vector<Type> types_;
  size_t limit_;
  TopCutoff* scan_cutoff_;  // Or null.
  NodeContext& context_;
  MemoryReservation memory_;
  std::vector<Batch> held_;
  size_t held_rows_ = 0;
  std::vector<size_t> cutoff_positions_;
  std::optional<RowFilter> cutoff_;
  BatchSlicer output_;
};

}  // namespace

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
  const auto whole = std::make_shared<WholeSort>(SortShape{keys, types, limit}, context);
  std::move(stream).DrainInto(whole, fragment);
  fragment.push_back(MakeLoopStage([whole] { return whole->Prepare(); },
                                   [whole](size_t job) { whole->RunJob(job); }));
  return {whole, std::move(columns), true};
}

void AddSortWithinDistributions(std::span<const SortKey> keys, Stream& stream,
                                NodeContext& context) {
  if (keys.empty()) return;
  stream.Then([shape = SortShape{ResolveOrder(keys, stream.columns()), stream.types()},
               &context](const DriverState&) {
    return std::make_unique<SortEachDistribution>(shape, context);
  });
}

}  // namespace threescore
