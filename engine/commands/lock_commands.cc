// LOCK TABLE.
#include <set>

#include "engine/commands/handlers.h"

namespace threescore::commands {

CommandPtr Start(const ast::LockTable& lock, CommandContext& context) {
  if (!context.session.InBlock()) {
    throw SqlError(SqlState::kNoActiveSqlTransaction,
                   "LOCK TABLE can only be used in transaction blocks");
  }
  const auto mode = static_cast<LockMode>(lock.mode);  // Both are in PostgreSQL's order.
  std::set<Oid> seen;
  for (const ast::QualifiedName& name : lock.tables) {
    const Relation& named = context.GetRelation(name);
    if (named.kind == RelationKind::kSequence || named.kind == RelationKind::kIndex) {
      throw SqlError(SqlState::kWrongObjectType, "cannot lock relation \"{}\"", named.name)
          .Detail("This operation is not supported for {}.",
                  named.sequence != nullptr ? "sequences" : "indexes");
    }
    // A view is locked with all that it reads.
    std::vector<Oid> pending = {named.oid};
    while (!pending.empty()) {
      const Relation& relation = *context.catalog().FindRelation(pending.back());
      pending.pop_back();
      if (!seen.insert(relation.oid).second) continue;
      context.LockTable(relation, mode, lock.no_wait);
      if (relation.kind != RelationKind::kView) continue;
      pending.insert(pending.end(), relation.dependencies.begin(), relation.dependencies.end());
    }
  }
  return Done("LOCK TABLE");
}

}  // namespace threescore::commands
