#pragma once

#include <vector>

#include "engine/catalog/catalog.h"

namespace threescore {

// The system tables that every database holds.
std::vector<Relation> SystemRelations();

}  // namespace threescore
