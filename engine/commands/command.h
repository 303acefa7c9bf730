// Starts or describes any statement, by handing it to the handler for its kind.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/commands/command_context.h"

namespace threescore {

// A statement that has been started. Most have then done their work, and hold only their tag.
class Command {
 public:
  explicit Command(std::string tag) : tag_(std::move(tag)) {}
  virtual ~Command() = default;

  ResultKind kind() const { return kind_; }
  const std::vector<ResultColumn>& columns() const { return columns_; }

  // Never no rows; nullopt at the end.
  virtual std::optional<Batch> Next() { return std::nullopt; }
  virtual void Write(std::string_view chunk);
  // Whether reading its rows may change something, as nextval() does.
  virtual bool HasEffects() const { return false; }
  // Gives the command tag. The client has fetched `rows` since it last resumed the statement.
  virtual std::string Finish(uint64_t /*rows*/) { return tag_; }

 protected:
  Command(ResultKind kind, std::vector<ResultColumn> columns, std::string tag = "")
      : kind_(kind), columns_(std::move(columns)), tag_(std::move(tag)) {}

 private:
  ResultKind kind_ = ResultKind::kCommand;
  std::vector<ResultColumn> columns_;
  std::string tag_;
};
using CommandPtr = std::unique_ptr<Command>;

// Starting a query only plans it; it runs from the first Next().
CommandPtr StartCommand(CommandContext& context);

// Nullopt for a statement that has no plan.
std::optional<BoundStatement> BindPlanOf(const ast::Statement& statement,
                                         const BindContext& context);

// Runs nothing. Completes `context.parameter_types`.
Statement DescribeCommand(CommandContext& context);

// A text and its statements.
struct Script {
  explicit Script(std::string sql) : text(std::move(sql)) {}

  std::string text;
  std::vector<ast::Statement> statements;
};

struct PreparedStatement {
  std::shared_ptr<const Script> script;  // Of at most one statement.
  std::vector<Type> parameter_types;
  Statement description;
  int64_t created = 0;
  bool from_sql = false;
  std::shared_ptr<KeptPlan> kept_plan;
};

// Completes `prepared`, given its script and declared types, and keeps it. Throws 42P05.
void AddPrepared(const std::string& name, PreparedStatement prepared, SessionContext& session);
// Throws 0A000 unless they have the same names and types.
void RequireSameColumns(std::span<const ResultColumn> now, std::span<const ResultColumn> promised);

}  // namespace threescore
