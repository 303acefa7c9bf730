// Finds and reads what the catalog holds: tables, system tables and views.
//
// A view is stored as the text of its CREATE VIEW, with what each relation name in it meant then:
// an oid, and the ids and names of the columns. Binding the text against those, rather than today's
// names, follows renames, freezes `*` and ignores the search path. In engine/base/serial.h's terms:
//
//   definition := version:uint text:string FormatSettings vector<relation>
//   relation   := schema:string name:string oid:uint vector<field_id:uint name:string>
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
Source ReadRelation(Binding& binding, const Relation& relation, const ast::QualifiedName& name);

// The stored form of the view whose query has just been bound.
std::string ViewDefinition(const Binding& binding, std::string_view statement_text);

}  // namespace threescore::binder
