#include "engine/vector/compared_form.h"

#include <algorithm>

#include "engine/types/type_definition.h"
#include "engine/vector/access.h"
#include "engine/vector/float_order.h"
#include "engine/vector/sort_keys.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

Vector EnumRanks(const Type& type, const Vector& ids) {
  const std::vector<EnumLabel>& labels = type.definition->labels;
  std::vector<int32_t> rank_of(labels.size() + 1);
  for (size_t rank = 0; rank < labels.size(); ++rank) rank_of[labels[rank].id] = rank;
  Vector ranks = Vector::Allocate(Layout::kInt32, SlotCount(ids));
  VisitInteger(ids.layout, [&]<typename T>(T) {
    // A NULL row's slot may hold any integer.
    std::transform(ids.values<T>(), ids.values<T>() + ranks.size, ranks.mutable_values<int32_t>(),
                   [&](uint64_t id) { return rank_of[std::min(id, labels.size())]; });
  });
  ranks.bounds = {0, std::ssize(labels)};
  return ranks;
}

}  // namespace

Vector ComparedForm(const Type& type, const Vector& vector) {
  if (vector.dictionary != nullptr && !vector.constant && vector.dictionary->size < vector.size) {
    Vector coded = vector;
    coded.dictionary = std::make_shared<Vector>(SortKeys(type, *vector.dictionary));
    return coded;
  }
  Vector result = type.id == TypeId::kEnum ? EnumRanks(type, vector) : SortKeys(type, vector);
  result.constant = vector.constant;
  result.size = vector.size;
  result.nulls = vector.nulls;
  return result;
}

Type ComparedType(const Type& type) {
  return type.id == TypeId::kEnum ? TypeId::kInt4 : TypeId::kBytea;
}

Vector AsOrderedIntegers(const Vector& vector) {
  if (vector.layout != Layout::kFloat && vector.layout != Layout::kInterval) return vector;
  const size_t slots = SlotCount(vector);
  Vector result =
      Vector::Allocate(vector.layout == Layout::kFloat ? Layout::kInt64 : Layout::kInt128, slots);
  if (vector.layout == Layout::kFloat) {
    ForEachRow(slots, [in = vector.values<double>(), out = result.mutable_values<int64_t>()](
                          size_t i) { out[i] = FloatOrderKey(in[i]); });
  } else {
    std::transform(vector.values<Interval>(), vector.values<Interval>() + slots,
                   result.mutable_values<Int128>(), std::mem_fn(&Interval::Span));
  }
  result.constant = vector.constant;
  result.size = vector.size;
  result.nulls = vector.nulls;
  return result;
}

}  // namespace threescore
