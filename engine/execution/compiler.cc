#include "engine/execution/compiler.h"

#include "engine/execution/external/external_scan.h"
#include "engine/execution/grouping/aggregate.h"
#include "engine/execution/join/join.h"
#include "engine/execution/operators/exchange.h"
#include "engine/execution/operators/export.h"
#include "engine/execution/operators/generate.h"
#include "engine/execution/operators/limit.h"
#include "engine/execution/operators/simple_steps.h"
#include "engine/execution/operators/write.h"
#include "engine/execution/recursion/recursion.h"
#include "engine/execution/scan/scan.h"
#include "engine/execution/sort/sort.h"
#include "engine/execution/window/rank_filter.h"
#include "engine/execution/window/window.h"

namespace threescore {

// Gives the stream of one step, with at least the plan's output columns.
struct NodeCompiler::StepCompiler {
  Stream Input(size_t index = 0) const { return compile_input(*plan.inputs[index], fragment); }

  template <typename Step>
  Stream InputThen(void (*add)(const Step&, Stream&, NodeContext&), const Step& step) const {
    Stream stream = Input();
    add(step, stream, context);
    return stream;
  }

  Stream operator()(const Scan& scan) const {
    if (!compiler.alone()) context.shared_filters->Await(scan, fragment);
    return ReadTable(plan, compiler.StepOf(plan), context, compiler.hinter_.For(plan));
  }
  Stream operator()(const SystemScan& scan) const { return ReadSystemTable(scan, context); }
  Stream operator()(const ExternalScan& scan) const {
    return ReadExternalTable(scan, context.profile.counters(compiler.numbers_.at(&plan)), context);
  }
  Stream operator()(const Values& values) const { return ReadValues(values, context); }
  Stream operator()(const SharedScan& scan) const {
    return compiler.shared_[scan.index].Read(scan, fragment);
  }
  // Its recursion compiles it, and supplies the rows.
  Stream operator()(const WorkScan& /*scan*/) const { return compile_input(plan, fragment); }
  Stream operator()(const Recurse& /*recurse*/) const {
    return AddRecursion(plan, compile_input, std::bind_front(&NodeCompiler::CompileStep, &compiler),
                        context, fragment);
  }
  Stream operator()(const Generate& generate) const { return InputThen(AddGenerate, generate); }
  Stream operator()(const Filter& filter) const { return InputThen(AddFilter, filter); }
  Stream operator()(const Barrier& /*barrier*/) const { return Input(); }
  Stream operator()(const Project& project) const { return InputThen(AddProject, project); }
  Stream operator()(const Limit& limit) const { return InputThen(AddLimit, limit); }
  Stream operator()(const Join& /*join*/) const {
    return AddJoin(
        plan, compiler.hinter_.AddJoin(plan),
        [this](const Plan& input) { return compile_input(input, fragment); }, context, fragment);
  }
  Stream operator()(const Aggregate& /*aggregate*/) const {
    const Plan* below = plan.inputs[0].get();
    if (compiler.alone() && below->As<Move>() != nullptr) below = below->inputs[0].get();
    compiler.aggregated_.insert(below);
    compiler.hinter_.AddAggregate(plan);
    return AddAggregate(plan, Input(), compiler.aggregated_.contains(&plan), context, fragment);
  }
  Stream operator()(const Window& /*window*/) const {
    return AddWindow(plan, Input(), context, fragment);
  }
  Stream operator()(const RankFilter& filter) const { return InputThen(AddRankFilter, filter); }
  Stream operator()(const Sort& sort) const {
    TopCutoff* cutoff = compiler.hinter_.AddSort(plan);
    return AddSort(sort, Input(), context, fragment, cutoff);
  }
  Stream operator()(const GroupLimit& limit) const {
    return AddGroupLimit(limit, Input(), context, fragment);
  }
  Stream operator()(const Write& write) const {
    if (!write.outside_files.empty()) return AddExport(write, Input(), context, fragment);
    return AddWrite(write, Input(), context, fragment);
  }

  Stream operator()(const Append& append) const {
    std::optional<Stream> all;
    for (size_t i = 0; i < plan.inputs.size(); ++i) {
      Stream arm = Input(i);
      arm.Keep(append.sources[i]);
      arm.Rename(append.columns);
      if (all) {
        all->Append(std::move(arm));
      } else {
        all = std::move(arm);
      }
    }
    return std::move(all).value();
  }

  // On a single node the rows are already where they must be. An operator that needs them sorted
  // into distributions does that between its threads.
  Stream operator()(const Move& move) const {
    if (compiler.alone()) return Input();
    if (move.kind == MoveKind::kTrim) return InputThen(AddTrim, move);
    return ReceiveRows(plan, compiler.numbers_.at(&plan), context);
  }

  NodeCompiler& compiler;
  NodeContext& context;
  const Plan& plan;
  Fragment& fragment;
  const PlanCompiler& compile_input;
};

NodeCompiler::NodeCompiler(const Query& query, NodeContext context)
    : query_(query), context_(std::move(context)), hinter_(alone()) {
  uint32_t count = 0;
  for (const PlanSteps::Member& member : context_.profile.plan().members) {
    numbers_[member.plan] = count++;
  }
  for (const PlanPtr& plan : query.shared) shared_.emplace_back(*plan);
  if (alone()) return;
  context_.shared_filters =
      &shared_filters_.emplace(query, context_, [this](const Plan& join) -> RowCounter& {
        return context_.profile.counters(numbers_.at(&join)).moved_bytes;
      });
}

bool NodeCompiler::RunsHere(const Plan& plan) const {
  return alone() || (plan.placement.kind == Placement::Kind::kSingle) ==
                        (context_.node == context_.control_node());
}

uint32_t NodeCompiler::StepOf(const Plan& plan) const {
  return context_.profile.plan().members[numbers_.at(&plan)].step;
}

Stream NodeCompiler::CompileNode(const Plan& plan, Fragment& fragment) {
  return CompileStep(plan, fragment, std::bind_front(&NodeCompiler::CompileNode, this));
}

Stream NodeCompiler::CompileStep(const Plan& plan, Fragment& fragment,
                                 const PlanCompiler& compile_input) {
  CHECK(RunsHere(plan));
  Stream stream =
      std::visit(StepCompiler{*this, context_, plan, fragment, compile_input}, plan.step);
  stream.Keep(IdsOf(plan.output));
  stream.Count(context_.profile, numbers_.at(&plan));
  return stream;
}

std::vector<Fragment> NodeCompiler::Compile(const std::shared_ptr<Sink>& result,
                                            const std::function<void()>& finish) {
  std::vector<Fragment> fragments(1);
  // Where there are moves, a shared plan must not wait for its turn: other nodes may need its part.
  for (size_t i = 0; i < shared_.size(); ++i) {
    if (!RunsHere(*query_.shared[i])) continue;
    Fragment& fragment = alone() ? fragments[0] : fragments.emplace_back();
    shared_[i].Fill(CompileNode(*query_.shared[i], fragment), context_, fragment);
  }
  if (RunsHere(*query_.root)) {
    Stream stream = CompileNode(*query_.root, fragments[0]);
    stream.Keep(query_.result);
    std::move(stream).DrainInto(result, fragments[0]);
    fragments[0].push_back(MakeSerialStage(finish));
  }
  if (alone()) return fragments;
  shared_filters_->Collect(fragments);
  ForEachNode(query_, [&](const Plan& plan) {
    if (!CrossesNodes(plan) || !RunsHere(*plan.inputs[0])) return;
    const ChannelId id = numbers_.at(&plan);
    Fragment& fragment = fragments.emplace_back();
    SendRows(plan, id, CompileNode(*plan.inputs[0], fragment),
             context_.profile.counters(id).moved_bytes, context_, fragment);
  });
  return fragments;
}

}  // namespace threescore
