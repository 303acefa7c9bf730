// The schema, table and constraint that an error names for the client's sake.
#pragma once

#include <span>
#include <string>

#include "engine/binder/binder.h"

namespace threescore::commands {

ErrorSubject SubjectOf(const Relation& table, std::string constraint, const CatalogView& catalog);

// Throws the SqlError being handled. A plan knows its tables without their schemas, so if the error
// names one of the targets, this adds the schema.
[[noreturn]] void RethrowWithSchema(std::span<const BoundTarget> targets,
                                    const CatalogView& catalog);

}  // namespace threescore::commands
