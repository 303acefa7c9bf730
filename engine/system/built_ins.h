// The built-in functions, operators and casts that the catalog lists. Each list is by oid.
#pragma once

#include <string>
#include <vector>

#include "engine/functions/function.h"
#include "engine/system/postgres_facts.h"

namespace threescore {

// One of the registry's, with PostgreSQL's oid if it has that function too. Or one that only
// stands for how a type, operator or cast works, as `int4in` does.
struct BuiltInFunction {
  Oid oid = 0, schema = 0;
  std::string_view name;
  std::vector<Oid> arguments;  // A variadic one is an array, or "any".
  Oid result = 0;
  char kind = 'f', volatility = 'i';  // As in pg_proc.
  bool strict = true, returns_set = false;
  const Signature* signature = nullptr;  // Null if it cannot be called.
};

const std::vector<BuiltInFunction>& BuiltInFunctions();
const std::vector<postgres::OperatorFacts>& BuiltInOperators();
const std::vector<postgres::CastFacts>& BuiltInCasts();
const std::vector<postgres::OperatorClassFacts>& BuiltInOperatorClasses();

// The class with the name, or else the one that an index of the method takes for the type; or 0.
Oid OperatorClassOf(const Type& type, Oid method, std::string_view name = {});
// Or 0.
Oid EqualityOperatorOf(const Type& left, const Type& right);

}  // namespace threescore
