// What the statements about row policies and a view's options ask of the binder.
#pragma once

#include "engine/binder/binder.h"
#include "engine/catalog/row_policy.h"

namespace threescore {

// `text` is that of `syntax`, and `name` what the statement calls the table.
PolicyCondition DefinePolicyCondition(const ast::Expr& syntax, std::string_view text,
                                      const Relation& table, const ast::QualifiedName& name,
                                      const BindContext& context);

// Throws 0A000 unless rows can be written through the view, as WITH CHECK OPTION requires.
void RequireCheckableView(const Relation& view, const BindContext& context);

}  // namespace threescore
