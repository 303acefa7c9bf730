#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/storage/file_format.h"

namespace threescore {

struct BuiltIndex {
  StoredKeyIndex stored;
  std::vector<std::string> pages;
};

// Builds one index of a new file from its key's columns, in the order of the file's rows. Nullopt
// for one that only lookups want, if the file serves them about as well without.
std::optional<BuiltIndex> BuildIndex(const TableShape& shape, const KeyColumns& key,
                                     std::vector<Vector> columns);

}  // namespace threescore
