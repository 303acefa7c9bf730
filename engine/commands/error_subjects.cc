#include "engine/commands/error_subjects.h"

namespace threescore::commands {

ErrorSubject SubjectOf(const Relation& table, std::string constraint, const CatalogView& catalog) {
  const Schema* schema = catalog.database().schemas.Find(table.schema);
  return {.schema = schema != nullptr ? schema->name : "",
          .table = table.name,
          .constraint = std::move(constraint)};
}

void RethrowWithSchema(std::span<const BoundTarget> targets, const CatalogView& catalog) {
  SqlError error = CurrentError();
  ErrorSubject subject = error.subject();
  for (const BoundTarget& target : targets) {
    const Relation* table = catalog.FindRelation(target.table->shape.oid);
    if (!subject.schema.empty() || table == nullptr || table->name != subject.table) continue;
    subject.schema = SubjectOf(*table, "", catalog).schema;
  }
  throw error.About(std::move(subject));
}

}  // namespace threescore::commands
