// Prints the SQL that the catalog holds. The text has today's names, qualified where the search
// path would not find them, and spells out `*`, implicit casts and the types of literals. So it
// means the same under any settings, and storing it and printing it again gives the same text.
// For all common forms it is the text that PostgreSQL prints.
#pragma once

#include <string>
#include <string_view>

#include "engine/base/cancellation.h"
#include "engine/catalog/user_object.h"

namespace threescore {

struct PrintContext {
  const CatalogView& catalog;
  FormatSettings format;  // Only its time zone counts, and its `names`, which must be set.
  bool pretty = false;    // Only the parentheses that a reader needs.
  // Items of a select list or of FROM share a line up to this width. Negative: without limit.
  int wrap_column = 0;
  const Cancellation* cancellation = nullptr;
};

// A default, CHECK, generation expression or index predicate of `table`.
std::string ExpressionText(const StoredExpression& expression, const Relation& table,
                           const PrintContext& context);
// The same for a domain.
std::string ExpressionText(const StoredExpression& expression, const DomainType& domain,
                           const PrintContext& context);
// Requires an input that has one.
std::string DefaultText(const SqlFunction::Input& input, const PrintContext& context);

struct IndexKeyText {
  std::string expression;  // In parentheses, unless it is a column or looks like a call.
  std::string collation;   // Or "".
};
IndexKeyText KeyText(const IndexKey& key, const Relation& table, const PrintContext& context);

// The query of a view or materialized view, without a semicolon.
std::string ViewText(const Relation& view, const PrintContext& context);
// The condition of a definition of the form SELECT FROM table WHERE condition.
std::string ConditionText(std::string_view definition, const PrintContext& context);
// RETURN or BEGIN ATOMIC. Requires a function whose body is not a string.
std::string BodyText(const UserObject& function, const PrintContext& context);

// Each as SQL must write it.
std::string ConstantText(const Type& type, const Value& value, const PrintContext& context);
std::string QualifiedName(Oid schema, std::string_view name, const Database& database);
std::string CollationText(const Collation* collation, const CatalogView& catalog);

}  // namespace threescore
