// SELECT.
#include "engine/commands/handlers.h"
#include "engine/commands/run_query.h"
#include "engine/planner/draft/steps.h"

namespace threescore::commands {
namespace {

class Select final : public Command {
 public:
  Select(const BoundStatement& bound, const CommandContext& context)
      : Command(ResultKind::kRows, ResultColumns(bound)),
        context_(context),
        unstarted_(MakePhysicalPlan(bound, context)) {
    ForEachNode(*unstarted_, [&](const Plan& plan) { is_volatile_ |= planner::CallsVolatile(plan.step); });
  }

  std::optional<Batch> Next() override {
    if (unstarted_) execution_ = StartExecution(*std::exchange(unstarted_, {}), context_);
    if (execution_ == nullptr) return std::nullopt;
    std::optional<Batch> batch = execution_->Next();
    if (!batch) execution_.reset();
    return batch;
  }

  bool HasEffects() const override { return is_volatile_; }
  std::string Finish(uint64_t rows) override { return fmt::format("SELECT {}", rows); }

 private:
  const CommandContext& context_;
  std::optional<Query> unstarted_;
  bool is_volatile_ = false;
  std::unique_ptr<Execution> execution_;
};

}  // namespace

CommandPtr Start(const ast::Query& query, CommandContext& context) {
  if (IsWrite(context.statement)) return StartWrite(context.statement, context);
  return std::make_unique<Select>(BindQuery(query, context.binding()), context);
}

}  // namespace threescore::commands
