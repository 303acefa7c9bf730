// string_agg(value, separator). Each row's separator goes before its value, but for the first.
#include <string>

#include "engine/functions/aggregates/accumulators.h"
#include "engine/vector/access.h"
#include "engine/vector/string_builder.h"

namespace threescore {
namespace {

class StringAgg final : public Accumulator {
 public:
  void Update(std::span<const Vector> arguments, const Groups& groups) override {
    Resize(groups.count());
    const Vector &values = arguments[0], &separators = arguments[1];
    const uint32_t* ids = groups.ids();
    for (size_t i = 0; i < groups.rows(); ++i) {
      if (values.IsNull(i)) continue;
      std::string& joined = joined_[ids[i]];
      string_bytes_ -= joined.size();
      if (seen_[ids[i]] != 0 && !separators.IsNull(i)) joined += StringAt(separators, i);
      joined += StringAt(values, i);
      string_bytes_ += joined.size();
      seen_[ids[i]] = 1;
    }
  }

  Vector Finish(size_t group_count) override {
    Resize(group_count);
    StringBuilder builder(group_count, string_bytes_);
    for (const std::string& joined : joined_) builder.AddRow(joined);
    Vector result = builder.Finish();
    result.nulls = NullsWhereZero(seen_);
    Resize(0);
    string_bytes_ = 0;
    return result;
  }

  size_t MemoryBytes() const override { return CapacityBytes(joined_, seen_) + string_bytes_; }

 private:
  void Resize(size_t groups) {
    joined_.resize(groups);
    seen_.resize(groups);
  }

  std::vector<std::string> joined_;
  std::vector<uint8_t> seen_;
  size_t string_bytes_ = 0;
};

}  // namespace

AccumulatorPtr MakeStringAgg(std::span<const Type>) { return std::make_unique<StringAgg>(); }

}  // namespace threescore
