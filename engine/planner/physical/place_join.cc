// Lists the ways to bring a join's inputs together, and takes the legal one that moves least.
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "engine/planner/physical/placer.h"

namespace threescore::planner {
namespace {

// What the bytes of a move are multiplied by. Moving the probe side breaks its pipeline and stops
// the join's filters, and the control node is one machine. On one node, where moves are free, the
// probe side keeps its distributions unless the kind of join forbids it.
constexpr double kProbeWeight = 2, kProbeWeightOnOneNode = 1e6, kGatherWeight = 2;

struct Route {
  enum class Kind : uint8_t { kStay, kPartition, kBroadcast, kGather };
  Kind kind = Kind::kStay;
  std::vector<ColumnId> keys;
};
using Routes = std::array<Route, 2>;
using enum Route::Kind;

// The keys that put the other side where `hashed`, the placement of side `side`, has its rows.
std::optional<std::vector<ColumnId>> MatchingKeys(const Join& join, const Placement& hashed,
                                                  size_t side) {
  if (hashed.kind != Where::kHashed) return std::nullopt;
  std::vector<ColumnId> keys;
  for (const std::vector<ColumnId>& holders : hashed.keys) {
    const auto key = std::ranges::find_if(join.keys, [&](const JoinKey& key) {
      return std::ranges::count(holders, side == 0 ? key.left : key.right) > 0;
    });
    if (key == join.keys.end()) return std::nullopt;
    keys.push_back(side == 0 ? key->right : key->left);
  }
  return keys;
}

std::vector<Routes> Alternatives(const Join& join, const Placement& left, const Placement& right) {
  std::vector<Routes> all = {
      {Route{kStay}, Route{kBroadcast}},      {Route{kBroadcast}, Route{kStay}},
      {Route{kPartition}, Route{kStay}},      {Route{kPartition}, Route{kBroadcast}},
      {Route{kBroadcast}, Route{kPartition}}, {Route{kGather}, Route{kGather}}};
  if (auto keys = MatchingKeys(join, left, 0)) all.push_back({Route{kStay}, {kPartition, *keys}});
  if (auto keys = MatchingKeys(join, right, 1)) all.push_back({Route{kPartition, *keys}, {kStay}});
  if (!join.keys.empty()) {
    Routes both = {Route{kPartition}, Route{kPartition}};
    for (const JoinKey& key : join.keys) {
      both[0].keys.push_back(key.left);
      both[1].keys.push_back(key.right);
    }
    all.push_back(std::move(both));
  }
  return all;
}

Placement After(const Route& route, const Placement& before) {
  if (route.kind == kStay) return before;
  if (route.kind == kPartition) return HashedOn(route.keys);
  return {route.kind == kGather ? Where::kSingle : Where::kReplicated};
}

// How many times each byte is sent. Trimming sends none, but is not free.
double Copies(const Route& route, Where before, size_t nodes) {
  if (route.kind == kStay || (route.kind == kGather && before == Where::kSingle)) return 0;
  if (route.kind == kGather) return kGatherWeight * nodes;
  if (route.kind == kBroadcast) return before == Where::kReplicated ? HUGE_VAL : nodes + 0.5;
  // Without keys, all of a replicated input would be left to one node.
  return before == Where::kReplicated && !route.keys.empty() ? 0.1 : 1;
}

}  // namespace

void Placer::PlaceJoin(Node& node, const ColumnSet& needed) {
  const std::array<const Placement*, 2> now = {&node.input(0).placement, &node.input(1).placement};
  if (PlacementFault(node.step, now).empty()) return;

  const size_t nodes = draft_.context.nodes;
  std::array<double, 2> bytes;
  for (size_t side = 0; side < 2; ++side) {
    const Node& input = node.input(side);
    bytes[side] = input.rows * (1 + estimator_.Bytes(input.columns & needed));
  }
  bytes[0] *= nodes == 1 ? kProbeWeightOnOneNode : kProbeWeight;

  std::optional<Routes> best;
  double least = HUGE_VAL;
  for (Routes& routes : Alternatives(*node.As<Join>(), *now[0], *now[1])) {
    const double cost = bytes[0] * Copies(routes[0], now[0]->kind, nodes) +
                        bytes[1] * Copies(routes[1], now[1]->kind, nodes);
    if (cost >= least) continue;
    const Placement left = After(routes[0], *now[0]), right = After(routes[1], *now[1]);
    if (!PlacementFault(node.step, std::array{&left, &right}).empty()) continue;
    least = cost;
    best = std::move(routes);
  }
  for (size_t side = 0; side < 2; ++side) {
    Route& route = best.value()[side];
    NodePtr& input = node.inputs[side];
    if (route.kind == kPartition) Partition(input, std::move(route.keys));
    if (route.kind == kBroadcast) AddStep(input, Move{MoveKind::kBroadcast}, input->rows);
    if (route.kind == kGather) Gather(input);
  }
}

}  // namespace threescore::planner
