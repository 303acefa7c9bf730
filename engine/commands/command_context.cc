#include "engine/commands/command_context.h"

#include "engine/parser/parser.h"

namespace threescore {
namespace {

bool EndsBlock(const ast::Statement& statement) {
  using enum ast::Transaction::Kind;
  const auto* control = statement.As<ast::Transaction>();
  return control != nullptr && (control->kind == kCommit || control->kind == kRollback);
}

bool NeedsSnapshot(const ast::Statement& statement) {
  return statement.As<ast::Transaction>() == nullptr && statement.As<ast::Set>() == nullptr &&
         statement.As<ast::Show>() == nullptr;
}

uint64_t BytesOf(const Relation& relation) {
  uint64_t bytes = 0;
  if (relation.table == nullptr) return bytes;
  for (const auto& file : relation.table->files) bytes += file->bytes;
  return bytes;
}

}  // namespace

SqlError InFailedBlock() {
  return {SqlState::kInFailedSqlTransaction,
          "current transaction is aborted, commands ignored until end of transaction block"};
}

CommandContext::CommandContext(SessionContext& session, const ast::Statement& statement,
                               std::string_view text)
    : session(session),
      statement(statement),
      statement_text(text.substr(statement.offset, statement.length)) {
  cancellation().Check();
  if (session.status() == TransactionStatus::kFailed && !EndsBlock(statement)) {
    throw InFailedBlock();
  }
  session.StartStatement();
  environment.format = session.settings.current()->format;
  environment.transaction_time = session.transaction_time();
  environment.statement_time = session.statement_time();
  environment.session = this;
  if (NeedsSnapshot(statement)) catalog_ = session.Snapshot();
}

const Relation& CommandContext::GetRelation(const ast::QualifiedName& name) const {
  if (!name.schema.empty()) catalog().GetSchema(name.schema);  // Utilities blame the schema.
  return catalog().GetRelation(NameOf(name));
}

std::vector<std::string> CommandContext::SearchPath(bool implicit) const {
  std::vector<std::string> names;
  for (const Schema* schema : catalog().SearchPath(implicit)) names.push_back(schema->name);
  return names;
}

std::optional<std::string> CommandContext::FindSetting(std::string_view name) const {
  return session.settings.Find(name);
}

std::string CommandContext::ChangeSetting(std::string_view name, std::optional<std::string> value,
                                          bool local) {
  session.settings.Set(name, value, local);
  return session.settings.Get(name);
}

std::string CommandContext::QuoteName(std::string_view name) const { return QuoteIdentifier(name); }

std::optional<std::string> CommandContext::RoleName(Oid role) const {
  const Role* found = catalog().catalog().roles.Find(role);
  return found != nullptr ? std::optional(found->name) : std::nullopt;
}

std::optional<bool> CommandContext::IsRelationVisible(Oid relation) const {
  const Relation* found = catalog().FindRelation(relation);
  return found != nullptr ? std::optional(catalog().IsVisible(*found)) : std::nullopt;
}

std::optional<uint64_t> CommandContext::RelationBytes(Oid relation) const {
  const Relation* found = catalog().FindRelation(relation);
  return found != nullptr ? std::optional(BytesOf(*found)) : std::nullopt;
}

std::optional<uint64_t> CommandContext::DatabaseBytes(Oid database) const {
  const Database* found = catalog().catalog().databases.Find(database);
  if (found == nullptr) return std::nullopt;
  uint64_t bytes = 0;
  found->relations.ForEach([&](const Relation& relation) { bytes += BytesOf(relation); });
  return bytes;
}

Oid CommandContext::DatabaseOid(std::string_view name) const {
  return catalog().catalog().GetDatabase(name).oid;
}

Oid CommandContext::RelationOid(std::string_view name) const {
  return GetRelation(ParseQualifiedName(name)).oid;
}

}  // namespace threescore
