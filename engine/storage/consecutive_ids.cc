#include "engine/storage/consecutive_ids.h"

#include "engine/vector/vectorize.h"

namespace threescore {

Vector ConsecutiveIds(int64_t first, size_t rows) {
  const IntRange bounds{first, first + static_cast<int64_t>(rows) - 1};
  Vector ids = Vector::Allocate(NarrowestLayout(bounds), rows);
  ids.bounds = bounds;
  VisitInteger(ids.layout, [&]<typename T>(T) {
    ForEachRow(rows, [out = ids.mutable_values<T>(), first](size_t i) {
      out[i] = static_cast<T>(first + static_cast<int64_t>(i));
    });
  });
  return ids;
}

}  // namespace threescore
