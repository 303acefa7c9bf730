#include "engine/execution/operators/sort.h"

#include <algorithm>

#include "engine/execution/row_buffer.h"
#include "engine/expression/evaluator.h"

namespace threescore {
namespace {

// What SortRows needs for each row and key while it runs.
constexpr size_t kSortBytesPerKey = 16;

Batch Sorted(const Batch& rows, std::span<const OrderKey> keys, size_t limit,
             const NodeContext& context) {
  MemoryReservation scratch(context.memory);
  scratch.Resize(rows.rows() * (keys.size() + 1) * kSortBytesPerKey);
  return rows.Select(SortRows(rows, keys, limit, [&] { context.runner.CheckRunning(); }));
}

// Keeps the first `limit` rows that one driver sees. Once it has that many, the first key of the
// last of them rules out most later rows before anything else of them is gathered.
class TopRowsOperator final : public Operator {
 public:
  TopRowsOperator(std::vector<OrderKey> keys, std::vector<Type> types, size_t limit,
                  NodeContext& context)
      : keys_(std::move(keys)),
        types_(std::move(types)),
        limit_(limit),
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
    held_.push_back(Detach(batch));
    memory_.Grow(held_.back().MemoryBytes());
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
    const ColumnId id = 0;
    const ExprPtr column = MakeColumn(id, key.type);
    const Value last = held_[0].column(key.position).ValueAt(key.type, limit_ - 1);
    ExprPtr may_enter = key.nulls_first ? MakeIsNull(column) : MakeBool(last.is_null());
    if (!last.is_null()) {
      const CompareOp op = key.descending ? CompareOp::kGreaterOrEqual : CompareOp::kLessOrEqual;
      const ExprPtr as_early = MakeCompare(op, column, MakeConstant(last, key.type));
      may_enter = key.nulls_first ? MakeOr({may_enter, as_early}) : as_early;
    }
    cutoff_.emplace(may_enter, std::span(&id, 1), context_.environment);
  }

  std::vector<OrderKey> keys_;
  std::vector<Type> types_;
  size_t limit_;
  NodeContext& context_;
  MemoryReservation memory_;
  std::vector<Batch> held_;
  size_t held_rows_ = 0;
  std::optional<RowFilter> cutoff_;
  BatchSlicer output_;
};

}  // namespace

std::vector<OrderKey> ResolveOrder(std::span<const SortKey> keys, std::span<const Column> columns) {
  std::vector<OrderKey> order;
  for (const SortKey& key : keys) {
    const auto column = std::ranges::find(columns, key.column, &Column::id);
    CHECK(column != columns.end());
    order.push_back({static_cast<size_t>(column - columns.begin()), column->type, key.descending,
                     key.nulls_first});
  }
  return order;
}

Stream AddSort(const Sort& sort, Stream stream, NodeContext& context, Fragment& fragment) {
  if (sort.keys.empty()) return Gather(std::move(stream), context, fragment);
  std::vector<Column> columns = stream.columns();
  const std::vector<OrderKey> keys = ResolveOrder(sort.keys, columns);
  const std::vector<Type> types = stream.types();
  const size_t limit = std::max<size_t>(1, sort.limit.value_or(SIZE_MAX));
  if (limit <= UINT32_MAX) {
    stream.Then([=, &context](const DriverState&) {
      return std::make_unique<TopRowsOperator>(keys, types, limit, context);
    });
  }
  const auto buffer = Buffer(std::move(stream), context, fragment);
  return {MakeBatchSource([=, &context] {
            return std::vector{Sorted(buffer->TakeAsOne(types), keys, limit, context)};
          }),
          std::move(columns), true};
}

}  // namespace threescore
