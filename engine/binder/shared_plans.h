#pragma once

#include "engine/binder/binding.h"

namespace threescore::binder {

// Makes the query of a finished plan. Common tables are bound before their uses can be counted, so
// until now each is shared: this drops those that nothing reads, and inlines those read only once.
Query AssembleQuery(Binding& binding, const PlanPtr& root);

}  // namespace threescore::binder
