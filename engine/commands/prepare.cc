// PREPARE and EXECUTE. They share their statements with the protocol's Parse and Bind.
#include <algorithm>

#include "engine/binder/execute_arguments.h"
#include "engine/commands/handlers.h"
#include "engine/expression/evaluator.h"

namespace threescore::commands {
namespace {

// Runs a statement that stands for the one that was typed.
class StandIn final : public Command {
 public:
  struct Parts {
    std::shared_ptr<const PreparedStatement> prepared;
    std::unique_ptr<ast::Statement> statement;
    std::unique_ptr<CommandContext> context;
    CommandPtr command;
  };

  explicit StandIn(Parts parts)
      : Command(parts.command->kind(), parts.command->columns()), parts_(std::move(parts)) {}

  std::optional<Batch> Next() override { return parts_.command->Next(); }
  std::string Finish(uint64_t rows) override { return parts_.command->Finish(rows); }

 private:
  Parts parts_;
};

const std::shared_ptr<const PreparedStatement>& GetPrepared(const ast::Execute& execute,
                                                            const CommandContext& context) {
  const auto found = context.session.prepared.find(execute.name);
  if (found != context.session.prepared.end()) return found->second;
  throw SqlError(SqlState::kInvalidSqlStatementName, "prepared statement \"{}\" does not exist",
                 execute.name);
}

// `outer` is EXECUTE, or has one inside. Gives the same with the prepared statement in its place.
ast::Statement Substitute(const ast::Statement& outer, const ast::Statement& prepared) {
  ast::Statement result = prepared;
  if (const auto* explain = outer.As<ast::Explain>()) {
    result.node =
        ast::Explain{explain->options,
                     std::make_shared<ast::Statement>(Substitute(*explain->statement, prepared))};
  } else if (const auto* create = outer.As<ast::CreateTableAs>()) {
    if (prepared.As<ast::Query>() == nullptr) {
      throw SqlError(SqlState::kWrongObjectType, "prepared statement is not a SELECT");
    }
    auto& filled = result.node.emplace<ast::CreateTableAs>(*create);
    filled.query = std::make_shared<ast::Query>(*prepared.As<ast::Query>());
    filled.execute.reset();
  }
  return result;
}

bool SameColumn(const ResultColumn& a, const ResultColumn& b) {
  return a.name == b.name && a.type == b.type;
}

}  // namespace

CommandPtr Start(const ast::Prepare& prepare, CommandContext& context) {
  // The offsets in the statement count from the start of all that was sent with it.
  const ast::Statement& typed = context.statement;
  const auto script =
      std::make_shared<Script>(std::string(typed.offset, ' ').append(context.statement_text));
  script->statements.push_back({prepare.statement->node, typed.offset, typed.length});

  CommandContext inner(context.session, script->statements[0], script->text);
  inner.parameter_types.emplace();
  for (const ast::TypeName& type : prepare.types) {
    inner.parameter_types->push_back(BindTypeName(type, inner.catalog()).Unconstrained());
  }
  Statement description = DescribeCommand(inner);
  auto prepared = std::make_shared<PreparedStatement>(
      PreparedStatement{script, *inner.parameter_types, std::move(description)});
  if (!context.session.prepared.emplace(prepare.name, std::move(prepared)).second) {
    throw SqlError(SqlState::kDuplicatePreparedStatement,
                   "prepared statement \"{}\" already exists", prepare.name);
  }
  return Done("PREPARE");
}

const ast::Execute* FindExecute(const ast::Statement& statement) {
  if (const auto* explain = statement.As<ast::Explain>()) return FindExecute(*explain->statement);
  const auto* create = statement.As<ast::CreateTableAs>();
  return create != nullptr && create->execute ? &*create->execute : statement.As<ast::Execute>();
}

Statement Describe(const ast::Execute& execute, const CommandContext& context) {
  const auto found = context.session.prepared.find(execute.name);
  return found != context.session.prepared.end() ? found->second->description : Statement();
}

CommandPtr Start(const ast::Execute& execute, CommandContext& context) {
  StandIn::Parts parts{GetPrepared(execute, context)};
  const auto& [script, types, description] = *parts.prepared;
  if (script->statements.empty()) return Done("EXECUTE");
  std::vector<Value> values;
  for (const ExprPtr& argument : BindExecuteArguments(execute, types, context.binding())) {
    values.push_back(EvaluateConstant(argument, context.environment));
  }
  parts.statement =
      std::make_unique<ast::Statement>(Substitute(context.statement, script->statements[0]));
  if (FindExecute(*parts.statement) != nullptr) throw NotSupported("EXECUTE of a prepared EXECUTE");
  parts.context = std::make_unique<CommandContext>(context.session, *parts.statement, script->text);
  parts.context->parameter_types = types;
  parts.context->parameters = std::move(values);
  try {
    parts.command = StartCommand(*parts.context);
  } catch (const SqlError& error) {
    // Its offset is in another text than the client has just sent.
    throw SqlError(error.state(), "{}", error.message())
        .Detail("{}", error.detail())
        .Hint("{}", error.hint());
  }
  if (context.statement.As<ast::Execute>() != nullptr && description.returns_rows &&
      !std::ranges::equal(parts.command->columns(), description.columns, SameColumn)) {
    throw SqlError(SqlState::kFeatureNotSupported, "cached plan must not change result type");
  }
  return std::make_unique<StandIn>(std::move(parts));
}

}  // namespace threescore::commands
