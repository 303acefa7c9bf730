// A greedy search. Two tables gain from a shared key only if both take it, so besides single tables
// it tries pairs, and a table with all that are joined to it on one column.
#include "engine/advisor/advisor.h"

#include <algorithm>

#include "engine/advisor/reason.h"

namespace threescore {
namespace advisor {
namespace {

// A change must spare the queries that it touches this share of their cost, and so many bytes.
constexpr double kLeastGain = 0.01, kLeastBytes = 1000;

// New distributions for some tables.
using Proposal = std::map<size_t, DistributionChoice>;

std::vector<Proposal> ListProposals(const std::vector<TableUsage>& usage,
                                    const std::vector<TableChoices>& options) {
  std::vector<Proposal> alone, together;
  for (size_t table = 0; table < options.size(); ++table) {
    if (options[table].choices.size() < 2) continue;
    for (const DistributionChoice& choice : options[table].choices) {
      alone.push_back({{table, choice}});
      if (choice.keys.size() != 1 || !usage[table].columns.contains(choice.keys[0])) continue;
      Proposal star = alone.back();
      for (const TableColumn& partner : usage[table].columns.at(choice.keys[0]).partners) {
        const DistributionChoice shared{DistributionKind::kHash, {partner.field}};
        if (!options[partner.table].Allows(shared)) continue;
        if (partner.table > table) together.push_back({{table, choice}, {partner.table, shared}});
        star.emplace(partner.table, shared);
      }
      if (star.size() > 2) together.push_back(std::move(star));
    }
  }
  std::ranges::move(together, std::back_inserter(alone));  // So that a tie changes fewer tables.
  return alone;
}

Design With(Design design, const Proposal& proposal) {
  for (const auto& [table, choice] : proposal) design[table] = choice;
  return design;
}

// 0 unless it is worth while.
double GainOf(const Proposal& proposal, const Design& design, Replay& replay) {
  std::vector<size_t> tables;
  for (const auto& [table, choice] : proposal) tables.push_back(table);
  const double before = replay.BurdenOf(design, tables).cost();
  const double gain = before - replay.BurdenOf(With(design, proposal), tables).cost();
  return gain > std::max(kLeastGain * before, kLeastBytes) ? gain : 0;
}

Design Search(const std::vector<TableUsage>& usage, const std::vector<TableChoices>& options,
              Replay& replay) {
  Design design;
  for (const TableChoices& table : options) design.push_back(table.choices.front());
  const std::vector<Proposal> proposals = ListProposals(usage, options);
  while (true) {
    const Proposal* best = nullptr;
    double most = 0;
    for (const Proposal& proposal : proposals) {
      const double gain = GainOf(proposal, design, replay);
      if (gain > most) std::tie(best, most) = std::pair(&proposal, gain);
    }
    if (best == nullptr) return design;
    design = With(std::move(design), *best);
  }
}

double PredictedSkew(const AdvisedTable& table, const TableChoices& options,
                     const DistributionChoice& choice) {
  if (choice.kind == DistributionKind::kReplicate) return 0;
  if (choice == DistributionChoice::Of(table.version->shape)) {
    return SkewPercent(SpaceOf(*table.version));
  }
  return choice.kind == DistributionKind::kHash ? options.keys.at(choice.keys[0]).skew_percent : 0;
}

}  // namespace
}  // namespace advisor

std::vector<Advice> Advise(const std::vector<AdvisedTable>& tables,
                           std::vector<ReplayedQuery> queries, const AdvisorContext& context) {
  advisor::Replay replay(tables, std::move(queries), context);
  const auto usage = advisor::MeasureUsage(replay, tables.size());
  const auto options = advisor::ListChoices(tables, usage, context);
  advisor::Design design = advisor::Search(usage, options, replay);

  std::vector<Advice> advice;
  for (size_t i = 0; i < tables.size(); ++i) {
    const DistributionChoice recommended = design[i];
    const double moved = replay.BurdenOf(design, {&i, 1}).moved_bytes;
    design[i] = DistributionChoice::Of(tables[i].version->shape);
    const double moved_otherwise = replay.BurdenOf(design, {&i, 1}).moved_bytes;
    design[i] = recommended;
    advice.push_back({recommended, advisor::ReasonFor(i, {tables, usage, options, design}),
                      moved_otherwise - moved,
                      advisor::PredictedSkew(tables[i], options[i], recommended)});
  }
  return advice;
}

}  // namespace threescore
