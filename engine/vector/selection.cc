#include "engine/vector/selection.h"

#include <cstring>

#include "engine/vector/masks.h"

namespace threescore {
namespace {

template <size_t kWidth>
void Gather(const void* from, const uint32_t* __restrict rows, size_t size, void* __restrict to) {
  for (size_t i = 0; i < size; ++i) {
    std::memcpy(static_cast<char*>(to) + i * kWidth,
                static_cast<const char*>(from) + size_t{rows[i]} * kWidth, kWidth);
  }
}

std::shared_ptr<void> TakeBuffer(const void* values, size_t width, const Selection& selection) {
  const size_t size = selection.size();
  std::shared_ptr<void> result = AllocateBuffer(size * width);
  if (size == 0) return result;
  if (selection.mask() != nullptr && CompressPays(width, size, selection.mask_size())) {
    Compress(values, width, selection.mask(), selection.mask_size(), result.get());
    return result;
  }
  const auto gather = width == 1   ? Gather<1>
                      : width == 2 ? Gather<2>
                      : width == 4 ? Gather<4>
                      : width == 8 ? Gather<8>
                                   : Gather<16>;
  gather(values, selection.rows(), size, result.get());
  return result;
}

Mask TakeBytes(const Mask& bytes, const Selection& selection) {
  if (bytes == nullptr) return nullptr;
  return std::static_pointer_cast<uint8_t>(TakeBuffer(bytes.get(), 1, selection));
}

}  // namespace

Selection Selection::FromMask(std::shared_ptr<const uint8_t> mask, size_t mask_size) {
  Selection selection;
  selection.size_ = CountSet(mask.get(), mask_size);
  selection.mask_ = std::move(mask);
  selection.mask_size_ = mask_size;
  return selection;
}

Selection Selection::WhereTrue(const Vector& booleans) {
  const size_t size = booleans.size;
  if (booleans.constant) {
    return FromMask(FilledMask(size, !booleans.IsNull(0) && *booleans.values<int8_t>() != 0), size);
  }
  return FromMask(
      AndNotMasks(std::static_pointer_cast<uint8_t>(booleans.data), booleans.nulls, size), size);
}

const uint32_t* Selection::rows() const {
  if (rows_ == nullptr && mask_ != nullptr) {
    auto rows = AllocateArray<uint32_t>(size_);
    MaskToRows(mask_.get(), mask_size_, rows.get());
    rows_ = std::move(rows);
  }
  return rows_.get();
}

Selection Selection::Then(const Selection& next) const {
  return {std::static_pointer_cast<const uint32_t>(TakeBuffer(rows(), sizeof(uint32_t), next)),
          next.size()};
}

Selection Selection::Slice(size_t offset, size_t size) const {
  const uint32_t* first = rows() + offset;
  return {{rows_, first}, size};
}

Vector Take(const Vector& vector, const Selection& selection) {
  const bool takes_all = selection.mask() != nullptr && selection.size() == selection.mask_size();
  if (vector.constant || (takes_all && selection.size() == vector.size)) {
    Vector same = vector;
    same.size = selection.size();
    return same;
  }
  Vector result{.layout = vector.layout,
                .scale = vector.scale,
                .size = selection.size(),
                .bounds = vector.bounds,
                .nulls = TakeBytes(vector.nulls, selection),
                .display_scales = TakeBytes(vector.display_scales, selection),
                .heap = vector.heap,
                .dictionary = vector.dictionary};
  if (vector.layout == Layout::kRecord) {
    auto fields = std::make_shared<std::vector<Vector>>();
    for (const Vector& field : *vector.children) fields->push_back(Take(field, selection));
    result.children = std::move(fields);
  } else {
    result.data = TakeBuffer(vector.data.get(), LayoutBytes(vector.layout), selection);
    result.children = vector.children;
  }
  return result;
}

}  // namespace threescore
