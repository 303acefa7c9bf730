#include "engine/planner/cost/join_search.h"

#include <algorithm>

namespace threescore::planner {
namespace {

// The search may cost one pair of sets for so many rows of the leaves, within these bounds.
constexpr double kRowsPerPair = 2000, kLeastPairs = 400, kMostPairs = 30'000;
// Finding that two sets overlap or are unconnected is this much cheaper than costing them.
constexpr double kRejectedPair = 0.005;
// An early grouping must leave at most this fraction of the rows.
constexpr double kWorthwhileShrink = 0.85;

}  // namespace

JoinSearch::JoinSearch(const JoinGraph& graph, const EarlyGrouping* early,
                       const PlannerContext& context)
    : graph_(graph),
      early_(early),
      cancellation_(context.cancellation),
      costs_(graph, context.nodes) {}

const JoinTree& JoinSearch::Run() {
  const Best* best = Exhaustive();
  if (best == nullptr) best = Greedy();
  const auto total = [&](const JoinTree& tree) { return tree.cost + early_->FinalCost(tree.rows); };
  return best->grouped && total(*best->grouped) < total(*best->plain) ? *best->grouped
                                                                      : *best->plain;
}

JoinSearch::Best JoinSearch::OfLeaf(size_t leaf) {
  return {Bit(leaf), graph_.Rows(Bit(leaf)), costs_.OfLeaf(leaf)};
}

void JoinSearch::Keep(const std::optional<JoinTree>& tree, Best& best) const {
  if (!tree) return;
  // Grouped trees of one set differ in their rows, and so in what they leave to be done.
  const bool grouped = tree->shrink < 1;
  const auto total = [&](const JoinTree& of) {
    return of.cost + (grouped ? early_->FinalCost(of.rows) : 0);
  };
  std::optional<JoinTree>& held = grouped ? best.grouped : best.plain;
  if (!held || total(*tree) < total(*held)) held = tree;
}

void JoinSearch::Consider(const Best& a, const Best& b, Best& both) {
  const auto both_ways = [&](const std::optional<JoinTree>& x, const std::optional<JoinTree>& y) {
    if (!x || !y) return;
    Keep(costs_.OfJoin(*x, *y, both.rows), both);
    Keep(costs_.OfJoin(*y, *x, both.rows), both);
  };
  both_ways(a.plain, b.plain);
  both_ways(a.grouped, b.plain);
  both_ways(a.plain, b.grouped);
}

void JoinSearch::ConsiderGrouping(Best& best) {
  if (early_ == nullptr) return;
  const std::optional<double> groups = early_->Groups(best.leaves, best.rows);
  if (groups && *groups <= kWorthwhileShrink * best.rows) {
    Keep(costs_.OfGrouping(*best.plain, *groups), best);
  }
}

const JoinSearch::Best* JoinSearch::Exhaustive() {
  const size_t count = graph_.leaves.size();
  std::vector<std::vector<Best*>> by_size(count + 1);
  double rows = 0;
  for (size_t leaf = 0; leaf < count; ++leaf) {
    by_size[1].push_back(&sets_.emplace_back(OfLeaf(leaf)));
    ConsiderGrouping(sets_.back());
    rows += sets_.back().rows;
  }
  double budget = std::clamp(rows / kRowsPerPair, kLeastPairs, kMostPairs);
  std::unordered_map<LeafSet, Best*> found;
  for (size_t size = 2; size <= count; ++size) {
    cancellation_.Check();
    for (size_t smaller = 1; 2 * smaller <= size; ++smaller) {
      for (const Best* a : by_size[size - smaller]) {
        budget -= kRejectedPair * by_size[smaller].size();
        if (budget < 0) return nullptr;
        for (const Best* b : by_size[smaller]) {
          if ((a->leaves & b->leaves) || !(a->plain->neighbours & b->leaves)) continue;
          if (2 * smaller == size && a->leaves > b->leaves) continue;
          const LeafSet leaves = a->leaves | b->leaves;
          Best*& both = found[leaves];
          if (both == nullptr) {
            both = &sets_.emplace_back(Best{leaves, graph_.Rows(leaves)});
            by_size[size].push_back(both);
          }
          Consider(*a, *b, *both);
          --budget;
        }
      }
    }
    std::erase_if(by_size[size], [](const Best* best) { return !best->plain; });
    for (Best* best : by_size[size]) ConsiderGrouping(*best);
  }
  return by_size[count].empty() ? nullptr : by_size[count][0];
}

const JoinSearch::Best* JoinSearch::Greedy() {
  std::vector<const Best*> parts;
  parts.reserve(graph_.leaves.size());
  for (size_t leaf = 0; leaf < graph_.leaves.size(); ++leaf) parts.push_back(&sets_[leaf]);
  std::unordered_map<LeafSet, Best*> tried;
  while (parts.size() > 1) {
    cancellation_.Check();
    // Takes the connected pair that leaves the fewest rows; failing that, any pair.
    Best* chosen = nullptr;
    for (const bool connected : {true, false}) {
      for (size_t i = 0; i < parts.size(); ++i) {
        for (size_t j = 0; j < i; ++j) {
          if (connected != ((parts[i]->plain->neighbours & parts[j]->leaves) != 0)) continue;
          const LeafSet leaves = parts[i]->leaves | parts[j]->leaves;
          Best*& both = tried[leaves];
          if (both == nullptr) {
            both = &sets_.emplace_back(Best{leaves, graph_.Rows(leaves)});
            Consider(*parts[j], *parts[i], *both);
          }
          if (both->plain && (chosen == nullptr || both->rows < chosen->rows)) chosen = both;
        }
      }
      if (chosen != nullptr) break;
    }
    CHECK(chosen != nullptr);
    ConsiderGrouping(*chosen);
    std::erase_if(parts, [&](const Best* part) { return part->leaves & chosen->leaves; });
    parts.push_back(chosen);
  }
  return parts[0];
}

}  // namespace threescore::planner
