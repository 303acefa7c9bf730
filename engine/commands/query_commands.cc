// SELECT.
#include "engine/commands/handlers.h"
#include "engine/commands/kept_plan.h"
#include "engine/commands/run_query.h"

namespace threescore::commands {
namespace {

class Select final : public Command {
 public:
  Select(PlannedQuery planned, const CommandContext& context)
      : Command(ResultKind::kRows, std::move(planned.columns)),
        context_(context),
        unstarted_(std::move(planned.physical)),
        is_volatile_(planned.is_volatile) {}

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
  bool is_volatile_;
  std::unique_ptr<Execution> execution_;
};

}  // namespace

CommandPtr Start(const ast::Query& query, CommandContext& context) {
  if (IsWrite(context.statement)) return StartWrite(context.statement, context);
  const bool is_kept = context.kept_plan != nullptr && &query == context.statement.As<ast::Query>();
  return std::make_unique<Select>(is_kept ? context.kept_plan->Plan(query, context) : PlanAfresh(query, context), context);
}

}  // namespace threescore::commands
