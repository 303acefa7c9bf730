#include "engine/execution/join/join.h"

#include <algorithm>
#include <utility>

#include "engine/execution/join/join_builder.h"
#include "engine/execution/join/probe.h"
#include "engine/execution/join/spilled_probe.h"
#include "engine/execution/recursion/work_scans.h"
#include "engine/execution/row_buffer.h"
#include "engine/execution/shuffle/shuffle.h"
#include "engine/plan/join_laws.h"

namespace threescore {
namespace {

class JoinDetour final : public Detour {
 public:
  JoinDetour(std::shared_ptr<JoinBuilder> builder, std::span<const Column> offered,
             std::span<const Column> kept, const NodeContext& context)
      : builder_(std::move(builder)), kept_types_(TypesOf(kept)), context_(context) {
    for (const Column& column : kept) kept_.push_back(PositionIn(offered, column.id));
  }

  bool IsTaken() const override { return builder_->spilled() != nullptr; }
  Pipeline Take(Pipeline rows, bool divided, Fragment& fragment) override {
    return ProbeSpilled(std::move(rows), {builder_, builder_->spilled()}, builder_->colocated(),
                        kept_, kept_types_, divided, context_, fragment);
  }

 private:
  std::shared_ptr<JoinBuilder> builder_;
  std::vector<size_t> kept_;
  std::vector<Type> kept_types_;
  const NodeContext& context_;
};

// The build rows that a join outputs once all probing is done.
class KeptBuildRows final : public Source {
 public:
  explicit KeptBuildRows(std::shared_ptr<JoinBuilder> builder) : builder_(std::move(builder)) {}

  size_t Open() override {
    const bool matched = kind() == JoinKind::kRightSemi;
    if (const SpilledBuild* spilled = builder_->spilled()) {
      batches_ = spilled->Rows(matched);
      return batches_.size();
    }
    size_t rows = 0;
    for (const auto& table : builder_->built().tables) {
      if (!table) continue;
      BatchSlicer slicer;
      slicer.Reset(table->rows().Select(table->Rows(matched)));
      while (std::optional<Batch> slice = slicer.Next()) {
        rows += slice->rows();
        batches_.emplace_back([batch = std::move(*slice)]() mutable { return std::move(batch); });
      }
    }
    return std::min(batches_.size(), rows / (kBatchRows / 2));
  }
  std::unique_ptr<Reader> NewReader() override { return std::make_unique<KeptReader>(*this); }

 private:
  struct KeptReader final : Reader {
    explicit KeptReader(KeptBuildRows& source) : source(source) {}
    Status Read(Batch& batch, DriverState& /*driver*/, const Waker& /*waker*/) override {
      const size_t index = source.next_++;
      if (index >= source.batches_.size()) return Status::kEnd;
      Batch rows = source.batches_[index]();
      if (rows.rows() == 0) return Status::kNoRows;
      const bool padded = source.kind() == JoinKind::kRight || source.kind() == JoinKind::kFull;
      batch = padded ? NullColumns(source.builder_->built().probe_columns, rows.rows())
                     : Batch(rows.rows());
      batch.AddColumns(std::move(rows));
      return Status::kRows;
    }
    KeptBuildRows& source;
  };

  JoinKind kind() const { return builder_->built().join.kind; }

  std::shared_ptr<JoinBuilder> builder_;
  std::vector<LaterRows> batches_;
  std::atomic<size_t> next_ = 0;
};

// One table of many strings is built by one thread, and each probe misses the cache several times.
bool PaysToShuffle(const Plan& plan, const Stream& probe, const Stream& build) {
  constexpr double kLeastBuildRows = 200'000, kMostProbesPerBuildRow = 4;
  const Join& join = *plan.As<Join>();
  const double build_rows = plan.inputs[1]->estimated_rows;
  const auto is_string = [&](const JoinKey& key) {
    return build.columns()[build.PositionOf(key.right)].type.representation() ==
           Representation::kString;
  };
  return !join.null_aware && !probe.serial() && !build.serial() && build_rows >= kLeastBuildRows &&
         plan.inputs[0]->estimated_rows <= kMostProbesPerBuildRow * build_rows &&
         std::ranges::any_of(join.keys, is_string) && !HasWorkScan(plan);
}

// The keys by which one side is hashed already, in that order, or else all.
std::vector<JoinKey> KeysToShuffleBy(const Join& join, const Stream& probe, const Stream& build) {
  for (const auto& [side, column] :
       {std::pair(&probe, &JoinKey::left), std::pair(&build, &JoinKey::right)}) {
    std::vector<JoinKey> keys;
    for (const std::vector<ColumnId>& holders : side->hash_keys()) {
      const auto key = std::ranges::find_first_of(join.keys, holders, {}, column);
      if (key != join.keys.end()) keys.push_back(*key);
    }
    if (!keys.empty() && keys.size() == side->hash_keys().size()) return keys;
  }
  return join.keys;
}

}  // namespace

Stream AddJoin(const Plan& plan, std::vector<BoundRange> ranges,
               const std::function<Stream(const Plan&)>& compile, NodeContext& context,
               Fragment& fragment) {
  const Join& join = *plan.As<Join>();
  Stream build = compile(*plan.inputs[1]);
  const auto builder = std::make_shared<JoinBuilder>(join, build, std::move(ranges), context);
  // The probe side's stages come later, but its division decides how the build side is read.
  const auto build_end = static_cast<ptrdiff_t>(fragment.size());
  Stream stream = compile(*plan.inputs[0]);
  const auto are_colocated = [&] {
    return !join.null_aware && AreColocated(join, stream.hash_keys(), build.hash_keys());
  };
  std::vector<ColumnId> probe_keys, build_keys;
  if (!are_colocated() && PaysToShuffle(plan, stream, build)) {
    for (const JoinKey& key : KeysToShuffleBy(join, stream, build)) {
      probe_keys.push_back(key.left);
      build_keys.push_back(key.right);
    }
  }
  // Neither would move if they are hashed on some of those keys, but not alike.
  const bool shuffles = !probe_keys.empty() &&
                        !(stream.IsHashedWithin(probe_keys) && build.IsHashedWithin(build_keys));
  if (shuffles) stream = BringKeysTogether(std::move(stream), probe_keys, context, fragment);
  const auto probe_end = static_cast<ptrdiff_t>(fragment.size());
  if (shuffles) build = BringKeysTogether(std::move(build), build_keys, context, fragment);
  const bool colocated = are_colocated();
  if (colocated) {
    build.Divide(Division::kBatchesOfOneDistribution);
    stream.Divide(Division::kBatchesOfOneDistribution);
  }
  std::move(build).DrainInto({builder, &builder->Expect(stream, colocated)}, fragment);
  fragment.push_back(MakeLoopStage([builder] { return builder->Prepare(); },
                                   [builder](size_t job) { builder->RunJob(job); }));
  std::rotate(fragment.begin() + build_end, fragment.begin() + probe_end, fragment.end());

  // Whoever uses the tables also keeps the builder, which holds their charge.
  const std::shared_ptr<BuiltJoin> built(builder, &builder->built());
  const std::vector<Column> columns = OfferedColumns(plan.step, plan.inputs);
  const std::vector<ColumnId> kept = IdsOf(plan.output);
  stream.ThenOr(
      [built, &context](const DriverState& driver) {
        return MakeProbe(built, driver, context.environment);
      },
      columns, kept, std::make_shared<JoinDetour>(builder, columns, plan.output, context));
  if (join.kind == JoinKind::kInner) {
    for (const JoinKey& key : join.keys) stream.AddAlias(key.left, key.right);
  }
  if (!TracksRightRows(join.kind)) return stream;

  Stream build_rows(std::make_shared<KeptBuildRows>(builder), columns, false);
  build_rows.Keep(kept);
  if (join.kind == JoinKind::kRight || join.kind == JoinKind::kFull) {
    stream.Append(std::move(build_rows));
    return stream;
  }
  Buffer(std::move(stream), context, fragment);  // It only marks rows, and outputs none.
  return build_rows;
}

}  // namespace threescore
