// PostgreSQL's rules for the collation of an expression, which its Type holds. COLLATE beats what
// columns bring, and that beats the default. Two columns' collations conflict, which is an error
// only where strings are compared or their case changes.
//
// A database may have a default of its own. New columns get it as if they named it, and strings
// that come from no column get it weakly. So do those of `sys`, but PostgreSQL's catalogs stay
// bytewise.
#pragma once

#include "engine/binder/binding.h"
#include "engine/binder/overload.h"
#include "engine/expression/expr.h"

namespace threescore::binder {

// `type` with the collation that `inputs` give it. Throws 42P21 if two of them are explicit.
Type WithMergedCollation(Type type, std::span<const Type> inputs);

// Gives a call the collation of its arguments. Throws 42P22 or 0A000 if the function or operator
// with this name cannot work with it.
void ApplyCollation(std::string_view name, std::span<const Type> arguments, CallTypes& types);

// Each gives the database's default to what is made of no input that has a collation to give.
Type WithDatabaseCollation(const Binding& binding, Type type, std::span<const Type> inputs = {});
void ApplyDatabaseCollation(const Binding& binding, std::span<const Type> arguments,
                            CallTypes& types);
ExprPtr WithDatabaseCollation(const Binding& binding, ExprPtr value);
// For a new column, field or domain.
Type AsStoredType(Type type, const Database& database);
Type BindStoredType(const ast::TypeName& name, const CatalogView& catalog);

// Makes a function that searches its first argument for the bytes of its second find what a
// collation of SQL Server's would. Leaves any other call as it is.
void SearchByCollation(Binding& binding, std::string_view name, std::vector<ExprPtr>& arguments);

// `value` with the collation of `like`, if both are collatable.
ExprPtr Collated(ExprPtr value, const Type& like);

// As another query level sees it: no longer explicit.
Type AsColumnType(const Type& type);

// For what is sorted or grouped. Throws 42P21 for a conflict.
void RequireCollation(const Type& type, int offset);

}  // namespace threescore::binder
