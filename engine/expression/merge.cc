#include "engine/expression/merge.h"

#include <algorithm>
#include <cstring>

#include "engine/vector/access.h"
#include "engine/vector/numerics.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// Writes `in`, or if that is null `same`, to the branch's rows. The first may write all rows.
template <typename T>
void Overlay(const Branch& branch, bool first, const T* in, T same, size_t rows, T* out) {
  const uint8_t* mask = branch.rows.get();
  if (in == nullptr || branch.values.constant) {
    if (in != nullptr) same = *in;
    ForEachRow(rows, [=](size_t i) { out[i] = (mask[i] | first) != 0 ? same : out[i]; });
  } else if (branch.only) {
    if (first) ForEachRow(rows, [=, any = *in](size_t i) { out[i] = any; });
    const uint32_t* to = branch.only->rows();
    for (size_t i = 0, size = branch.only->size(); i < size; ++i) out[to[i]] = in[i];
  } else if (first) {
    std::memcpy(out, in, rows * sizeof(T));
  } else {
    ForEachRow(rows, [=](size_t i) {
      const T chosen = in[i], kept = out[i];
      out[i] = mask[i] != 0 ? chosen : kept;
    });
  }
}

// The bytes of `member`, or for a branch without them `absent`; unset if no branch has them.
Mask MergeBytes(const std::vector<Branch>& branches, size_t rows, Mask Vector::* member,
                uint8_t absent) {
  if (std::ranges::none_of(branches,
                           [&](const Branch& b) { return b.values.*member != nullptr; })) {
    return nullptr;
  }
  Mask merged = AllocateArray<uint8_t>(rows);
  for (const Branch& branch : branches) {
    Overlay(branch, &branch == branches.data(), (branch.values.*member).get(), absent, rows,
            merged.get());
  }
  return merged;
}

// For integers of up to 64 bits at one scale, and floats.
Vector Blend(const std::vector<Branch>& branches, size_t rows) {
  const Vector& sample = branches.front().values;
  const bool floats = sample.layout == Layout::kFloat;
  IntRange bounds = sample.bounds;
  for (const Branch& branch : branches) {
    bounds = {std::min(bounds.min, branch.values.bounds.min),
              std::max(bounds.max, branch.values.bounds.max)};
  }
  Vector result = Vector::Allocate(floats ? Layout::kFloat : NarrowestLayout(bounds), rows);
  result.bounds = bounds;
  result.scale = sample.scale;
  const auto blend = [&]<typename T>(T) {
    for (const Branch& branch : branches) {
      const Vector values = ConvertWidth(branch.values, result.layout);
      Overlay(branch, &branch == branches.data(), values.values<T>(), T{}, rows,
              result.mutable_values<T>());
    }
  };
  floats ? blend(double{}) : VisitInteger(result.layout, blend);
  result.nulls = MergeBytes(branches, rows, &Vector::nulls, 0);
  result.display_scales = MergeBytes(branches, rows, &Vector::display_scales, result.scale);
  return result;
}

// For any type: puts the branches end to end, then fetches each row from its place there.
Vector Interleave(const Type& type, const std::vector<Branch>& branches, size_t rows) {
  std::vector<Vector> parts;
  auto places = AllocateArray<uint32_t>(rows);
  std::fill_n(places.get(), rows, 0);
  uint32_t place = 0;
  for (const Branch& branch : branches) {
    const Selection own = branch.only ? *branch.only : Selection::FromMask(branch.rows, rows);
    const bool constant = branch.values.constant;
    parts.push_back(constant      ? Slice(branch.values, 0, 1)
                    : branch.only ? branch.values
                                  : Take(branch.values, own));
    const uint32_t* to = own.rows();
    for (size_t i = 0; i < own.size(); ++i) places.get()[to[i]] = constant ? place : place + i;
    place += parts.back().size;
  }
  return Take(Concatenate(type, parts), Selection(std::move(places), rows));
}

void AlignScales(std::vector<Branch>& branches) {
  std::vector<Vector> values;
  values.reserve(branches.size());
  for (Branch& branch : branches) values.push_back(std::move(branch.values));
  AlignNumerics(values);
  for (size_t i = 0; i < values.size(); ++i) branches[i].values = std::move(values[i]);
}

}  // namespace

Vector MergeBranches(const Type& type, std::vector<Branch> branches, size_t rows) {
  if (branches.size() == 1 && !branches.front().only) return std::move(branches.front().values);
  if (type.representation() == Representation::kNumeric) AlignScales(branches);
  const bool blends = std::ranges::all_of(branches, [](const Branch& branch) {
    const Vector& values = branch.values;
    return values.layout == Layout::kFloat || (HasBounds(values) && values.dictionary == nullptr);
  });
  return blends ? Blend(branches, rows) : Interleave(type, branches, rows);
}

}  // namespace threescore
