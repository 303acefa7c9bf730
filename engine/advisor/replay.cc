#include "engine/advisor/replay.h"

#include <algorithm>
#include <set>

#include "engine/base/error.h"

namespace threescore::advisor {
namespace {

constexpr size_t kMaxQueries = 300;

}  // namespace

Replay::Replay(const std::vector<AdvisedTable>& tables, std::vector<ReplayedQuery> queries,
               const AdvisorContext& context)
    : context_(context) {
  for (const AdvisedTable& table : tables) {
    indexes_[table.version->shape.oid] = variants_.size();
    variants_.push_back({table.version});
  }
  for (ReplayedQuery& query : queries) {
    std::set<size_t> read;
    ForEachNode(query.logical, [&](const Plan& plan) {
      const Scan* scan = plan.As<Scan>();
      if (const auto index = scan != nullptr ? IndexOf(*scan) : std::nullopt) read.insert(*index);
    });
    try {
      WeighedPlan plan = PlanOf(query, query.logical);
      entries_.push_back({std::move(query), {read.begin(), read.end()}, std::move(plan)});
    } catch (const SqlError&) {
      context.cancellation.Check();
    }
  }
  if (entries_.size() <= kMaxQueries) return;
  std::ranges::sort(entries_, std::greater(), [](const Entry& entry) {
    return entry.query.runs * (1 + entry.as_it_is.moved_bytes + entry.as_it_is.repeated_bytes);
  });
  entries_.erase(entries_.begin() + kMaxQueries, entries_.end());
}

void Replay::ForEachQuery(
    const std::function<void(const ReplayedQuery&, const Query&)>& visit) const {
  for (const Entry& entry : entries_) visit(entry.query, entry.as_it_is.physical);
}

std::optional<size_t> Replay::IndexOf(const Scan& scan) const {
  const auto found = indexes_.find(scan.table->shape.oid);
  return found != indexes_.end() ? std::optional(found->second) : std::nullopt;
}

const std::shared_ptr<const TableVersion>& Replay::Variant(size_t table,
                                                           const DistributionChoice& choice) {
  auto& variants = variants_[table];
  const auto found = std::ranges::find(
      variants, choice, [](const auto& variant) { return DistributionChoice::Of(variant->shape); });
  if (found != variants.end()) return *found;
  auto variant = std::make_shared<TableVersion>(*variants.front());
  variant->shape.distribution = choice.kind;
  variant->shape.hash_keys = choice.keys;
  return variants.emplace_back(std::move(variant));
}

PlanPtr Replay::Substitute(const PlanPtr& plan, const Design& design) {
  auto copy = std::make_shared<Plan>(*plan);
  for (PlanPtr& input : copy->inputs) input = Substitute(input, design);
  if (auto* scan = std::get_if<Scan>(&copy->step)) {
    if (const auto table = IndexOf(*scan)) scan->table = Variant(*table, design[*table]);
  }
  return copy;
}

WeighedPlan Replay::PlanOf(const ReplayedQuery& query, const Query& logical) {
  const auto statistics = [this](const std::shared_ptr<const TableVersion>& table) {
    const auto advised = indexes_.find(table->shape.oid);
    if (advised == indexes_.end()) return context_.storage.Statistics(table);
    auto& known = statistics_[advised->first];
    if (known == nullptr) known = context_.storage.Statistics(variants_[advised->second].front());
    return known;
  };
  return PlanAndWeigh(logical, {.nodes = context_.nodes,
                                .parameters = query.parameters,
                                .environment = context_.environment,
                                .cancellation = context_.cancellation,
                                .statistics = statistics,
                                .system_rows = context_.system_rows});
}

Replay::Burden Replay::BurdenOf(Entry& entry, const Design& design) {
  std::vector<const TableVersion*> own;
  own.reserve(entry.tables.size());
  for (const size_t table : entry.tables) own.push_back(Variant(table, design[table]).get());
  if (const auto known = entry.burdens.find(own); known != entry.burdens.end()) {
    return known->second;
  }
  Query logical = entry.query.logical;
  logical.root = Substitute(logical.root, design);
  for (PlanPtr& shared : logical.shared) shared = Substitute(shared, design);
  const WeighedPlan plan = PlanOf(entry.query, logical);
  return entry.burdens[own] = {plan.moved_bytes, plan.repeated_bytes};
}

Replay::Burden Replay::BurdenOf(const Design& design, std::span<const size_t> tables) {
  Burden total;
  for (Entry& entry : entries_) {
    if (std::ranges::find_first_of(entry.tables, tables) == entry.tables.end()) continue;
    const Burden burden = BurdenOf(entry, design);
    total.moved_bytes += entry.query.runs * burden.moved_bytes;
    total.repeated_bytes += entry.query.runs * burden.repeated_bytes;
  }
  return total;
}

}  // namespace threescore::advisor
