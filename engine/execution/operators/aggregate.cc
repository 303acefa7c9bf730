// Each driver groups its own rows, in a table that no other thread sees. For complete groups the
// input is arranged so that a group's rows all lie in one distribution: the table is emptied after
// each, so it stays in the cache and nothing is merged.
#include "engine/execution/operators/aggregate.h"

#include "engine/execution/keys/key_table.h"
#include "engine/execution/operators/call_state.h"
#include "engine/execution/row_buffer.h"
#include "engine/vector/distribution_hash.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

// A partial aggregate starts afresh at this size, since it is evidently merging little.
constexpr size_t kMaxPartialGroups = size_t{1} << 19;
// Keys that are under this share of their batch are copied, so as not to keep all of it alive.
constexpr size_t kDetachBelowOneIn = 8;

struct AggregateShape {
  std::vector<size_t> keys;
  std::vector<Type> key_types;
  std::vector<CallShape> calls;
  bool partial;
  bool by_distribution;
  double expected_groups;
};

class AggregateOperator final : public Operator {
 public:
  AggregateOperator(std::shared_ptr<const AggregateShape> shape, const NodeContext& context)
      : shape_(std::move(shape)),
        groups_(shape_->key_types, shape_->expected_groups),
        memory_(context.memory) {
    calls_.reserve(shape_->calls.size());
    for (const CallShape& call : shape_->calls) calls_.emplace_back(call, context);
  }

  void Consume(Batch batch) override {
    const Vector ids =
        keyed() ? Group(batch) : Vector::Constant(TypeId::kInt4, Value(int64_t{0}), batch.rows());
    const Groups groups = GroupsOf(ids, keyed() ? groups_.size() : 1);
    size_t bytes = groups_.MemoryBytes() + key_bytes_;
    for (CallState& call : calls_) {
      call.Update(batch, ids, groups);
      bytes += call.MemoryBytes();
    }
    if (bytes > memory_.bytes()) memory_.Resize(bytes);
    if (shape_->partial && groups_.size() >= kMaxPartialGroups) Flush();
  }
  void EndDistribution() override {
    if (keyed() && shape_->by_distribution) Flush();
  }
  void EndInput() override { Flush(); }
  std::optional<Batch> Produce() override { return output_.Next(); }

 private:
  bool keyed() const { return !shape_->keys.empty(); }

  Vector Group(const Batch& batch) {
    KeyTable::Inserted inserted = groups_.Insert(ColumnsAt(batch, shape_->keys), batch.rows());
    if (const size_t added = inserted.new_keys.size(); added > 0) {
      Batch keys = batch.Project(shape_->keys);
      if (added < batch.rows()) keys = keys.Select(inserted.new_keys);
      if (added * kDetachBelowOneIn < batch.rows() || ShouldDetach(added, keys_.size()))
        keys = Detach(keys);
      keys.Materialize();
      key_bytes_ += keys.MemoryBytes();
      keys_.push_back(std::move(keys));
    }
    return std::move(inserted.ids);
  }

  void Flush() {
    const size_t count = keyed() ? groups_.size() : 1;
    if (count == 0) return;
    Batch output = keyed() ? Concatenate(shape_->key_types, keys_) : Batch(1);
    for (CallState& call : calls_) output.AddColumn(call.Finish(count));
    output_.Reset(std::move(output));
    groups_.Clear();
    keys_.clear();
    key_bytes_ = 0;
  }

  std::shared_ptr<const AggregateShape> shape_;
  KeyTable groups_;
  std::vector<Batch> keys_;  // One row per group.
  size_t key_bytes_ = 0;
  std::vector<CallState> calls_;
  MemoryReservation memory_;
  BatchSlicer output_;
};

}  // namespace

Stream AddAggregate(const Plan& plan, Stream stream, NodeContext& context, Fragment& fragment) {
  const Aggregate& aggregate = *plan.As<Aggregate>();
  if (!aggregate.partial) {
    stream = BringKeysTogether(std::move(stream), aggregate.keys, context, fragment);
  } else if (stream.IsHashedWithin(aggregate.keys)) {
    stream.Divide(Division::kPiecesOfDistributions);
  }
  const bool by_distribution = stream.IsHashedWithin(aggregate.keys);
  auto shape = std::make_shared<AggregateShape>(AggregateShape{
      .keys = stream.PositionsOf(aggregate.keys),
      .key_types = stream.TypesOf(aggregate.keys),
      .partial = aggregate.partial,
      .by_distribution = by_distribution,
      .expected_groups = plan.estimated_rows / (by_distribution ? kDistributions : 1)});
  for (const AggregateCall& call : aggregate.calls) shape->calls.emplace_back(call, stream);
  if (aggregate.partial || !by_distribution) stream.SetHashKeys({});
  stream.Then(
      [shape, &context](const DriverState&) {
        return std::make_unique<AggregateOperator>(shape, context);
      },
      OfferedColumns(plan.step, plan.inputs));
  return stream;
}

}  // namespace threescore
