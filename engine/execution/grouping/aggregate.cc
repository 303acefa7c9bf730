// Each driver groups its own rows. For complete groups the input is arranged so that a group's rows
// all lie in one distribution: the table is emptied after each, so it stays in the cache and
// nothing is merged.
#include "engine/execution/grouping/aggregate.h"

#include <deque>

#include "engine/execution/grouping/call_state.h"
#include "engine/execution/shuffle/shuffle.h"

namespace threescore {
namespace {

// Keys that are under this share of their batch are copied, so as not to keep all of it alive.
constexpr size_t kDetachBelowOneIn = 8;

struct AggregateShape {
  KeyedShape groups;
  std::vector<CallShape> calls;
};

class AggregateOperator final : public KeyedOperator {
 public:
  AggregateOperator(const AggregateShape& shape, const NodeContext& context)
      : KeyedOperator(shape.groups, context), shape_(shape.groups) {
    for (const CallShape& call : shape.calls) calls_.emplace_back(call, context);
  }

  void EndInput() override {
    shape_.keys.empty() && group_count() == 0 ? EndGroups() : KeyedOperator::EndInput();
  }

 private:
  void Update(const Batch& rows, const KeyTable::Inserted& inserted) override {
    if (!shape_.keys.empty() && inserted.new_keys.size() > 0) KeepKeys(rows, inserted.new_keys);
    const Groups groups = GroupsOf(inserted.ids, group_count());
    for (CallState& call : calls_) call.Update(rows, inserted.ids, groups);
  }

  void KeepKeys(const Batch& rows, const Selection& added) {
    Batch keys = rows.Project(shape_.keys);
    if (added.size() < rows.rows()) keys = keys.Select(added);
    if (added.size() * kDetachBelowOneIn < rows.rows() || ShouldDetach(added.size(), keys_.size()))
      keys = Detach(keys);
    key_bytes_ += keys.MemoryBytes();
    keys_.push_back(std::move(keys));
  }

  size_t StateBytes() const override {
    size_t bytes = 2 * key_bytes_;  // They are joined at the end.
    for (const CallState& call : calls_) bytes += kFinishingFactor * call.MemoryBytes();
    return bytes;
  }

  void SpillStates() override {
    for (CallState& call : calls_) call.SpillStates();
  }

  void EndGroups() override {
    output_keys_ = shape_.keys.empty() ? Batch(1) : Concatenate(shape_.key_types, keys_);
    keys_.clear();
    key_bytes_ = next_output_ = 0;
    for (CallState& call : calls_) call.EndInput(output_keys_.rows());
  }

  std::optional<Batch> Output() override {
    size_t count = std::min(kBatchRows, output_keys_.rows() - next_output_);
    if (count == 0) return std::nullopt;
    for (CallState& call : calls_) count = std::min(count, call.ReadyResults());
    Batch output = output_keys_.Slice(next_output_, count);
    for (CallState& call : calls_) output.AddColumn(call.TakeResults(count));
    next_output_ += count;
    if (next_output_ == output_keys_.rows()) {
      output_keys_ = Batch();
      next_output_ = 0;
    }
    return output;
  }

  const KeyedShape& shape_;
  std::vector<Batch> keys_;  // One row per group.
  size_t key_bytes_ = 0;
  std::deque<CallState> calls_;
  Batch output_keys_;
  size_t next_output_ = 0;
};

}  // namespace

Stream AddAggregate(const Plan& plan, Stream stream, bool combined_here, NodeContext& context,
                    Fragment& fragment) {
  const Aggregate& aggregate = *plan.As<Aggregate>();
  if (!aggregate.partial) {
    stream = BringKeysTogether(std::move(stream), aggregate.keys, context, fragment);
  } else if (stream.IsHashedWithin(aggregate.keys)) {
    stream.Divide(Division::kPiecesOfDistributions);
  }
  SliceForManyKeys(stream, aggregate.keys.size());
  const auto shape = std::make_shared<AggregateShape>(
      AggregateShape{KeyedShape(stream.types(), stream.PositionsOf(aggregate.keys))});
  KeyedShape& groups = shape->groups;
  groups.partial = aggregate.partial;
  groups.may_pass = combined_here;
  groups.by_distribution = stream.IsHashedWithin(aggregate.keys);
  const double tables = groups.by_distribution ? kDistributions : 1;
  groups.expected_rows = plan.inputs[0]->estimated_rows / tables;
  groups.expected_keys = plan.estimated_rows / tables;
  for (const AggregateCall& call : aggregate.calls)
    shape->calls.emplace_back(call, stream, aggregate.keys.empty());
  if (groups.partial || !groups.by_distribution) stream.SetHashKeys({});
  stream.Then(
      [shape, &context](const DriverState&) {
        return std::make_unique<AggregateOperator>(*shape, context);
      },
      OfferedColumns(plan.step, plan.inputs));
  return stream;
}

}  // namespace threescore
