// Finds and reads what the catalog holds: tables, system tables and views.
#pragma once

#include "engine/binder/query.h"

namespace threescore::binder {

// Find gives null for none, and Get throws 42P01.
const Relation* FindRelation(Binding& binding, const ast::QualifiedName& name);
const Relation& GetRelation(Binding& binding, const ast::QualifiedName& name);

// For a literal that names a relation, such as the argument of nextval().
Oid RelationOidOf(Binding& binding, std::string_view text, int offset);

// Throws 42809 for an index.
void RefuseIndex(const Relation& relation, int offset);

// `name` is the one that found it.
// It checks no privilege and hides no row: see GuardSource().
Source ReadRelation(Binding& binding, const Relation& relation, const ast::QualifiedName& name);
// A column for kTupleIdField. A scan of a whole table reads it after the table's own.
Column NewTupleId(Binding& binding);
// tableoid, and ctid unless `tuple_id` is null.
std::vector<ScopeColumn> SystemColumnsOf(const Relation& relation, const Column* tuple_id);

// One output for each column of the view, which may be materialized.
BoundQuery ExpandView(Binding& binding, const Relation& relation);

// The columns that the statement's own text has read so far.
std::vector<ColumnUse> NamedColumns(const Binding& binding);

}  // namespace threescore::binder
