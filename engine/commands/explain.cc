// EXPLAIN.
#include <chrono>

#include "engine/commands/handlers.h"
#include "engine/commands/run_query.h"
#include "engine/planner/planner.h"

namespace threescore::commands {
namespace {

struct ExplainOptions {
  bool analyze = false, costs = true;
  std::optional<bool> summary;
};

void RequireTextFormat(const ast::Option& option) {
  const std::string format = option.value.value_or("");
  if (format == "text") return;
  if (format == "json" || format == "xml" || format == "yaml") {
    throw NotSupported(fmt::format("EXPLAIN (FORMAT {})", format)).At(option.offset);
  }
  throw SqlError(SqlState::kInvalidParameterValue,
                 "unrecognized value for EXPLAIN option \"format\": \"{}\"", format)
      .At(option.offset);
}

ExplainOptions ReadOptions(const ast::Explain& explain) {
  ExplainOptions options;
  for (const ast::Option& option : explain.options) {
    const std::string& name = option.name;
    if (name == "analyze") {
      options.analyze = IsOn(option);
    } else if (name == "costs") {
      options.costs = IsOn(option);
    } else if (name == "summary") {
      options.summary = IsOn(option);
    } else if (name == "format") {
      RequireTextFormat(option);
    } else if (name == "verbose" || name == "timing" || name == "buffers" || name == "wal" ||
               name == "settings") {
      IsOn(option);  // There is no more detail to give.
    } else {
      throw SqlError(SqlState::kSyntaxError, "unrecognized EXPLAIN option \"{}\"", name)
          .At(option.offset);
    }
  }
  return options;
}

std::optional<BoundStatement> Bind(const ast::Statement& statement, bool analyze,
                                   CommandContext& context) {
  if (const auto* rejected = statement.As<ast::Rejected>()) throw rejected->error;
  if (const auto* create = statement.As<ast::CreateTableAs>()) {
    return BindCreateTableAs(*create, analyze, context);
  }
  if (IsWrite(statement)) {
    BoundStatement write = BindWrite(statement, context.binding());
    if (analyze) ClaimTargets(write, context);
    return write;
  }
  return BindQuery(std::get<ast::Query>(statement.node), context.binding());
}

std::vector<NodeCounts> RunAndCount(const Query& physical, const BoundStatement& bound,
                                    const CommandContext& context) {
  if (!bound.targets.empty()) return RunWrite(physical, bound, context).counts;
  const std::unique_ptr<Execution> execution = StartExecution(physical, context);
  while (const std::optional<Batch> batch = execution->Next()) batch->Materialize();
  return execution->Counts();
}

}  // namespace

std::vector<ResultColumn> ColumnsOf(const ast::Explain&) { return {{"QUERY PLAN", TypeId::kText}}; }

CommandPtr Start(const ast::Explain& explain, CommandContext& context) {
  using Clock = std::chrono::steady_clock;
  using Milliseconds = std::chrono::duration<double, std::milli>;
  const ExplainOptions options = ReadOptions(explain);
  context.runs_queries = options.analyze;
  const auto* create = explain.statement->As<ast::CreateTableAs>();

  const Clock::time_point start = Clock::now();
  const std::optional<BoundStatement> bound = Bind(*explain.statement, options.analyze, context);
  if (!bound) return DoneWithRows("EXPLAIN", ColumnsOf(explain), {});
  const Query physical = MakePhysicalPlan(*bound, context);
  const Clock::time_point planned = Clock::now();
  std::vector<NodeCounts> counts;
  if (options.analyze && (create == nullptr || create->with_data)) {
    counts = RunAndCount(physical, *bound, context);
  }
  const Milliseconds planning = planned - start, running = Clock::now() - planned;

  std::vector<std::string> lines = ExplainPlan(physical, counts, options.costs);
  if (options.summary.value_or(options.analyze)) {
    lines.push_back(fmt::format("Planning Time: {:.3f} ms", planning.count()));
    if (options.analyze) lines.push_back(fmt::format("Execution Time: {:.3f} ms", running.count()));
  }
  std::vector<std::vector<Value>> rows;
  rows.reserve(lines.size());
  for (std::string& line : lines) rows.push_back({Value(std::move(line))});
  return DoneWithRows("EXPLAIN", ColumnsOf(explain), rows);
}

}  // namespace threescore::commands
