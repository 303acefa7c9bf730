#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/types/collation.h"
#include "engine/vector/vector.h"

namespace threescore {

// The constants of `x IN (...)`, prepared for looking up whole vectors. Not thread safe.
class InList {
 public:
  InList(Type type, std::vector<Value> items);
  ~InList();

  // With SQL's NULLs: a row that is not found is NULL if the list has a NULL.
  Vector Contains(const Vector& vector);

 private:
  class IntegerSet;
  class StringSet;

  Vector ContainsSlots(const Vector& vector);
  IntegerSet& IntegersAt(int scale);

  Type type_;
  std::optional<Folding> folding_;  // If set, the items are folded, and held as char(n).
  std::vector<Value> items_;        // Without NULLs.
  bool has_null_;
  std::unique_ptr<IntegerSet> integers_;  // Also for floats, and for strings that are all short.
  std::unique_ptr<StringSet> strings_;    // For other types than strings, their sort keys.
};

}  // namespace threescore
