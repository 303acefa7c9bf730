#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/vector/vector.h"

namespace threescore {

// One expression's results for the entries of the dictionaries that it met lately.
class DictionaryCache {
 public:
  using Compute = std::function<Vector(const Vector& entries)>;

  // The result, of `type`, for each code of `coded`, whose NULLs are ignored. Nullopt if the caller
  // must compute the rows themselves: because too few have used the dictionary so far, or because
  // `compute` fails for some entry, which may be one that no row has.
  std::optional<Vector> Map(const Vector& coded, const Type& type, const Compute& compute);

 private:
  struct Entry {
    std::shared_ptr<const Vector> dictionary;
    size_t rows_seen = 0;
    bool fails = false;
    std::optional<Vector> results;
    std::shared_ptr<const Vector> result_dictionary;  // For string results.
  };

  Entry& Find(const std::shared_ptr<const Vector>& dictionary);

  std::vector<Entry> entries_;
  size_t next_evicted_ = 0;
};

}  // namespace threescore
