// Changes which tables a stored view reads, for commands/view_targets.h.
#pragma once

#include <optional>

#include "engine/binder/binder.h"

namespace threescore {

// Makes the view wait for the name that `table` has now. False if it does not name the table.
bool AwaitName(Relation& view, const Relation& table);

// The view as it reads `table`, if it waits for that one's name. Columns are matched by name, and
// may have new types. Throws if the view's query no longer binds.
std::optional<Relation> Retargeted(const Relation& view, const Relation& table,
                                   const BindContext& context);

}  // namespace threescore
