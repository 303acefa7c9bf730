// COMMENT, and the lookup behind obj_description() and col_description().
#include "engine/catalog/user_types.h"
#include "engine/commands/handlers.h"
#include "engine/commands/objects.h"
#include "engine/commands/table_editor.h"
#include "engine/system/system_tables.h"

namespace threescore {
namespace commands {

CommandPtr Start(const ast::Comment& comment, CommandContext& context) {
  SessionContext& session = context.session;
  session.RequireWritable("COMMENT");
  change::SetComment change{.database = session.database, .comment = {.text = comment.text}};
  if (comment.kind == ast::ObjectKind::kSchema) {
    change.comment.object = GetExactSchema(comment.name.name, context.catalog()).oid;
  } else {
    Relation relation = context.GetRelation(comment.name);
    RequireUserRelation(relation);
    change.comment.object = relation.oid;
    if (comment.column.empty()) {
      RequireKind(relation, RelationKindOf(comment.kind));
    } else {
      change.comment.field = GetColumn(relation, comment.column).id;
    }
  }
  session.transaction.Add(std::move(change));
  return Done("COMMENT");
}

}  // namespace commands

std::optional<std::string> CommandContext::Description(std::string_view system_table, Oid object,
                                                       int64_t column) const {
  const Database& database = catalog().database();
  const Comment* comment = nullptr;
  if (system_table == "pg_type") object = DefinerOf(object);
  if (system_table.empty() || system_table == SystemTableOf(object, database).name) {
    comment = database.comments.Find(std::pair<Oid, FieldId>(object, column));
  }
  return comment != nullptr ? std::optional(comment->text) : std::nullopt;
}

}  // namespace threescore
