// The part of ApplyChange() that concerns users' objects and types.
#pragma once

#include "engine/catalog/change.h"

namespace threescore {

// 40001
SqlError Conflict(std::string_view what_happened);

void ApplyObjectChange(const change::PutObject& change, Database& database);
void ApplyObjectChange(const change::DropObjects& change, Database& database);
void RequireAllUses(const Database& database);

// Throws if a type has the relation's name, or if something that it uses is gone. Brings the
// types of its columns up to date. `old` is null for a new relation.
void AdmitRelation(Relation& relation, const Relation* old, const Database& database);
// For after a relation has been altered: other definitions may use its columns and its row type.
void SpreadAlteration(const Relation& before, Database& database);

}  // namespace threescore
