// The definitions of indexes, constraints and functions as SQL, in PostgreSQL's words.
#pragma once

#include <string>
#include <vector>

#include "engine/binder/deparse.h"
#include "engine/system/routines.h"
#include "engine/system/system_tables.h"

namespace threescore {

// As the session would have stored SQL printed.
PrintContext PrintingIn(const SystemContext& context, bool pretty = false);

// Its reloptions. They tell a dump that a key is not enforced, for which it has no other place.
std::vector<std::string> IndexOptions(const TableIndex& index);
// CREATE INDEX.
std::string IndexDefinition(const Relation& table, const TableIndex& index,
                            const PrintContext& context);
// One of its keys or included columns, from 0, without order or collation; "" past the last.
std::string IndexColumnText(const Relation& table, const TableIndex& index, size_t column,
                            const PrintContext& context);

// What follows ADD CONSTRAINT name. Each requires the oid of one of the owner's constraints.
std::string ConstraintDefinition(const Relation& table, Oid constraint,
                                 const PrintContext& context);
std::string ConstraintDefinition(const DomainType& domain, Oid constraint,
                                 const PrintContext& context);

// What stands in a function's parentheses, and what follows RETURNS.
std::string ArgumentsText(const RoutineFacts& function, bool with_defaults,
                          const PrintContext& context);
std::string ResultText(const RoutineFacts& function, const PrintContext& context);
// Of the parameter, from 0. Nullopt if it has none.
std::optional<std::string> ArgumentDefaultText(const RoutineFacts& function, size_t parameter,
                                               const PrintContext& context);
// CREATE OR REPLACE FUNCTION.
std::string FunctionDefinition(const RoutineFacts& function, const PrintContext& context);

}  // namespace threescore
