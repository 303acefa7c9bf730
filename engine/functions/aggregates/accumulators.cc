#include "engine/functions/aggregates/accumulators.h"

#include "engine/vector/masks.h"
#include "engine/vector/selection.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// Calls add(groups, kept) for the rows in which `argument` is not NULL, if there are any. `kept`
// is null if those are all.
template <typename Add>
void ForRowsWithValue(const Vector& argument, const Groups& groups, const Add& add) {
  const size_t rows = groups.rows();
  if (rows == 0 || (argument.constant && argument.IsNull(0))) return;
  if (argument.constant || argument.nulls == nullptr) return add(groups, nullptr);
  const Groups::Subset& rest = groups.Without(argument.nulls);
  if (rest.kept.size() == rows) return add(groups, nullptr);
  if (rest.kept.size() > 0) add(rest.groups, &rest.kept);
}

class Count final : public Accumulator {
 public:
  void Update(std::span<const Vector> arguments, const Groups& groups) override {
    counts_.resize(groups.count());
    if (arguments.empty()) return Add(groups);
    ForRowsWithValue(arguments[0], groups,
                     [&](const Groups& rest, const Selection*) { Add(rest); });
  }

  Vector Finish(size_t group_count) override {
    counts_.resize(group_count);
    Vector result = CopyIntegers(counts_);
    counts_.clear();
    return result;
  }

  size_t MemoryBytes() const override { return CapacityBytes(counts_); }

 private:
  void Add(const Groups& groups) {
    int64_t* counts = counts_.data();
    if (groups.folds()) {
      for (const auto [group, rows] : groups.tallies()) counts[group] += rows;
    } else {
      for (const uint32_t group : std::span(groups.ids(), groups.rows())) ++counts[group];
    }
  }

  std::vector<int64_t> counts_;
};

}  // namespace

AccumulatorPtr MakeCount(std::span<const Type>) { return std::make_unique<Count>(); }

void StrictAccumulator::Update(std::span<const Vector> arguments, const Groups& groups) {
  const Vector& argument = arguments[0];
  ForRowsWithValue(argument, groups, [&](const Groups& rest, const Selection* kept) {
    if (!argument.constant && argument.nulls == nullptr) return Add(argument, rest);
    Vector values = Expand(argument);
    values.nulls = nullptr;
    Add(kept != nullptr ? Take(values, *kept) : values, rest);
  });
}

Vector CopyIntegers(std::span<const int64_t> integers) {
  const Vector borrowed{.layout = Layout::kInt64,
                        .size = integers.size(),
                        .data = {std::shared_ptr<void>(), const_cast<int64_t*>(integers.data())}};
  Vector narrow = Narrow(borrowed);
  return narrow.layout == Layout::kInt64 ? Detach(narrow) : narrow;
}

std::shared_ptr<uint8_t> NullsWhereZero(std::span<const uint8_t> seen) {
  if (CountEqual(seen.data(), seen.size(), 0) == 0) return nullptr;
  Mask nulls = AllocateArray<uint8_t>(seen.size());
  ForEachRow(seen.size(), [in = seen.data(), out = nulls.get()](size_t i) { out[i] = in[i] == 0; });
  return nulls;
}

void MarkGroups(const Groups& groups, uint8_t mark, uint8_t* marks) {
  if (groups.folds()) {
    for (const Groups::Tally tally : groups.tallies()) marks[tally.group] = mark;
  } else {
    for (const uint32_t group : std::span(groups.ids(), groups.rows())) marks[group] = mark;
  }
}

void MarkNewGroups(const Groups& groups, uint8_t mark, std::span<uint8_t> marks, size_t& marked) {
  if (marked == marks.size()) return;
  MarkGroups(groups, mark, marks.data());
  while (marked < marks.size() && marks[marked] == mark) ++marked;
}

}  // namespace threescore
