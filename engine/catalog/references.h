// How keys tie relations together: an index to its table, and a table to those that refer to it.
#pragma once

#include <vector>

#include "engine/catalog/catalog.h"

namespace threescore {

bool IsIndexOf(const Relation& relation, const Relation& table);
// Requires an index.
const Relation& TableOfIndex(const Relation& index, const Database& database);

struct KeyReference {
  const Relation& child;
  const ForeignKey& key;
};

// In the order of their creation. Those that are not enforced too, and the table's own.
std::vector<KeyReference> ReferencesTo(const Relation& parent, const Database& database);

// Whether the lists have a field in common.
bool Overlap(const std::vector<FieldId>& a, const std::vector<FieldId>& b);

}  // namespace threescore
