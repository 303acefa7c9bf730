#include "engine/functions/row_generators.h"

#include <algorithm>
#include <numeric>

#include "engine/vector/transform.h"

namespace threescore {
namespace {

// Gives a run of `values` for each row of arguments.
class RunGenerator final : public RowGenerator {
 public:
  struct Run {
    uint32_t offset, length;
  };

  RunGenerator(std::vector<Run> runs, Vector values)
      : runs_(std::move(runs)), values_(std::move(values)) {}

  std::optional<GeneratedRows> Next() override {
    const auto sources = AllocateArray<uint32_t>(kBatchRows);
    const auto places = AllocateArray<uint32_t>(kBatchRows);
    size_t count = 0;
    bool consecutive = true;
    while (row_ < runs_.size() && count < kBatchRows) {
      Run& run = runs_[row_];
      const auto taken = static_cast<uint32_t>(std::min<size_t>(run.length, kBatchRows - count));
      if (count > 0 && taken > 0) consecutive &= run.offset == places.get()[count - 1] + 1;
      std::fill_n(sources.get() + count, taken, row_);
      std::iota(places.get() + count, places.get() + count + taken, run.offset);
      count += taken;
      run = {run.offset + taken, run.length - taken};
      if (run.length == 0) ++row_;
    }
    if (count == 0) return std::nullopt;
    return GeneratedRows{{sources, count},
                         consecutive ? Slice(values_, places.get()[0], count)
                                     : Take(values_, Selection(places, count))};
  }

 private:
  std::vector<Run> runs_;  // What is left of each.
  Vector values_;
  uint32_t row_ = 0;
};

}  // namespace

std::unique_ptr<RowGenerator> GenerateAll(const std::vector<uint32_t>& counts, Vector values) {
  std::vector<RunGenerator::Run> runs;
  runs.reserve(counts.size());
  uint32_t offset = 0;
  for (const uint32_t count : counts) {
    runs.push_back({offset, count});
    offset += count;
  }
  CHECK(offset == values.size);
  return std::make_unique<RunGenerator>(std::move(runs), std::move(values));
}

std::unique_ptr<RowGenerator> ElementsOf(const Vector& arrays) {
  std::vector<RunGenerator::Run> runs(arrays.size);
  for (size_t row = 0; row < arrays.size; ++row) {
    const ArrayEntry& entry = arrays.values<ArrayEntry>()[arrays.constant ? 0 : row];
    if (!arrays.IsNull(row)) runs[row] = {entry.offset, entry.length};
  }
  return std::make_unique<RunGenerator>(std::move(runs), arrays.children->front());
}

}  // namespace threescore
