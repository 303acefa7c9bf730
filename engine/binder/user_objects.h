// What the statements about users' types, functions, collations and materialized views ask of the
// binder.
#pragma once

#include "engine/binder/binder.h"
#include "engine/catalog/user_object.h"
#include "engine/parser/ast_objects.h"

namespace threescore {

// Nullopt if there is none. Throws 3F000.
std::optional<Type> FindNamedType(const ast::QualifiedName& name, const BindContext& context);
// Of a function's parameter or result.
Type BindSignatureType(const ast::TypeName& name, const BindContext& context);
// Null for the default one. Throws 42704.
std::shared_ptr<const Collation> GetCollation(const ast::QualifiedName& name,
                                              const BindContext& context);
// The users' functions with the name, in the order of the search path.
std::vector<const UserObject*> FindFunctions(const ast::QualifiedName& name,
                                             const BindContext& context);

// Checks a body that is a string, as far as can be before it is called. `offset` is where the
// string starts in the statement, or -1.
void CheckStringBody(const UserObject& function, int offset, const BindContext& context);
// Checks any other, and sets the function's body and dependencies.
void DefineBody(const ast::Query& body, std::string_view statement_text, UserObject& function,
                const BindContext& context);

// Gives no rows, but throws if a value of the column breaks a rule of a domain.
BoundStatement BindDomainVerification(const Relation& table, const Field& column,
                                      const BindContext& context);

// Writes the rows of `before` to `after`, which is that table once a composite type has gained
// fields.
BoundStatement BindGrownRows(const Relation& before, const Relation& after,
                             const BindContext& context);

// The query of a materialized view.
BoundStatement BindStoredQuery(const Relation& view, const BindContext& context);

}  // namespace threescore
