// sys.distribution_advice: binds the recorded statements against today's tables, for the advisor.
#include <cmath>

#include "engine/advisor/advisor.h"
#include "engine/catalog/rights.h"
#include "engine/commands/handlers.h"
#include "engine/commands/monitoring/visible_requests.h"
#include "engine/commands/setting_definitions.h"
#include "engine/execution/pool_control.h"
#include "engine/storage/table_design.h"
#include "engine/system/physical_tables.h"
#include "engine/types/identifier.h"

namespace threescore {
namespace {

using enum TypeId;

int64_t QuantityOf(std::string_view setting, const SystemContext& context) {
  return ReadQuantity(*FindSettingDefinition(setting),
                      context.services.FindSetting(setting).value());
}

// One node hands rows between its threads where two would move them.
size_t NodesToAdviseFor(const SystemContext& context) {
  const auto given = static_cast<size_t>(QuantityOf("advisor_nodes", context));
  return std::max<size_t>(2, given != 0 ? given : StatusOf(context.pool).level.nodes);
}

// Leaves out what no longer binds, or what this user may not run.
std::vector<ReplayedQuery> BindWorkload(const SystemContext& context,
                                        const Environment& environment) {
  const Cancellation& cancellation = context.services.cancellation();
  std::vector<ReplayedQuery> queries;
  for (const RecordedShape& shape : MonitorOf(context).workload.Shapes(context.session.database)) {
    if (!MaySeeWorkOf(shape.user, context)) continue;
    const StatementExample& example = *shape.example;
    const CatalogView catalog = context.catalog.WithSearchPath(example.search_path);
    try {
      std::optional<BoundStatement> bound = BindPlanOf(
          *example.statement, {catalog, environment, cancellation, example.parameter_types});
      if (!bound) continue;
      const bool writes =
          !bound->targets.empty() || example.statement->As<ast::CreateTableAs>() != nullptr;
      queries.push_back(
          {std::move(bound->query), example.parameters, static_cast<double>(shape.runs), writes});
    } catch (const SqlError&) {
      cancellation.Check();
    }
  }
  return queries;
}

void FillAdvice(const SystemContext& context, SystemRows& rows) {
  const Database& database = context.catalog.database();
  const Rights rights(context.catalog);
  std::vector<const Relation*> relations;
  std::vector<AdvisedTable> tables;
  database.relations.ForEach([&](const Relation& relation) {
    if (relation.kind != RelationKind::kTable ||
        database.schemas.Find(relation.schema)->is_temporary() || !rights.ReadsEveryRow(relation)) {
      return;
    }
    relations.push_back(&relation);
    tables.push_back({relation.table,
                      MonitorOf(context).workload.ChangesOf(database.oid, relation.oid),
                      relation.history.truncations,
                      DesignOf(relation.table->shape).storage == StorageKind::kHeap});
  });
  const Environment& environment = static_cast<CommandContext&>(context.services).environment;
  const AdvisorContext advisor{
      NodesToAdviseFor(context),
      static_cast<uint64_t>(QuantityOf("advisor_replicate_limit", context)) * 1024,
      context.storage,
      environment,
      context.services.cancellation(),
      [&](Oid table) { return EstimateSystemRows(table, context.catalog); }};
  const std::vector<Advice> all = Advise(tables, BindWorkload(context, environment), advisor);

  for (size_t i = 0; i < all.size(); ++i) {
    const Advice& advice = all[i];
    const TableShape& table = tables[i].version->shape;
    const std::string& schema = database.schemas.Find(relations[i]->schema)->name;
    const std::string present = DistributionClause(table, table.distribution, table.hash_keys);
    const std::string recommended =
        DistributionClause(table, advice.recommended.kind, advice.recommended.keys);
    const std::string statement =
        fmt::format("ALTER TABLE {}.{} SET (DISTRIBUTION = {})", QuoteIdentifier(schema),
                    QuoteIdentifier(relations[i]->name), recommended);
    rows.Add({{"schema_name", schema},
              {"table_name", relations[i]->name},
              {"distribution", present},
              {"recommended", recommended},
              {"reason", advice.reason},
              {"saved_bytes", std::llround(std::clamp(advice.saved_bytes, -1e18, 1e18))},
              {"predicted_skew_percent", std::round(advice.skew_percent * 10) / 10},
              {"statement", recommended != present ? Cell(statement) : Cell()},
              {"nodes", advisor.nodes},
              {"object_id", relations[i]->oid}});
  }
}

}  // namespace

std::vector<SystemTable> AdviceViews() {
  return {{.oid = 14150,
           .name = "distribution_advice",
           .columns = {{"schema_name", kVarchar},
                       {"table_name", kVarchar},
                       {"distribution", kVarchar},
                       {"recommended", kVarchar},
                       {"reason", kText},
                       {"saved_bytes", kInt8},
                       {"predicted_skew_percent", kFloat8},
                       {"statement", kText},
                       {"nodes", kInt4},
                       {"object_id", kInt4}},
           .fill = FillAdvice}};
}

}  // namespace threescore
