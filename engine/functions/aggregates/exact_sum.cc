// Sums of integers and numerics. The states are 64-bit integers for as long as the inputs' bounds
// prove that none can overflow, then 128-bit ones, then Numerics; so no addition is checked.
#include <cmath>

#include "engine/functions/aggregates/accumulators.h"
#include "engine/functions/aggregates/fold.h"
#include "engine/functions/numeric_operators.h"
#include "engine/types/limits.h"
#include "engine/vector/access.h"
#include "engine/vector/masks.h"
#include "engine/vector/numerics.h"
#include "engine/vector/small_conversions.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

// What each kind of integer holds, with room for the rounding of the doubles that track it.
constexpr double kInt32Limit = 2e9, kInt64Limit = 9e18, kFastFormLimit = 9e37;

// No value is larger. For wide ones it goes by their upper halves alone.
double MeasuredMagnitude(const Vector& values) {
  if (HasBounds(values)) return Magnitude(ExactBounds(values));
  const uint64_t upper_bits = Vectorized([words = values.values<int64_t>(), rows = values.size] {
    uint64_t bits = 0;
    for (size_t i = 0; i < rows; ++i) bits |= words[2 * i + 1] ^ words[2 * i + 1] >> 63;
    return bits;
  });
  return (static_cast<double>(upper_bits) + 1) * 0x1p64;
}

class ExactSum : public StrictAccumulator {
 public:
  explicit ExactSum(SumResult result) : result_(result) {}

  Vector Finish(size_t group_count) override {
    Resize(group_count);
    Vector sums = form_ == Form::kExact ? NumericsToVector(exact_) : FinishFastForm();
    if (result_ != SumResult::kNumeric && !HasBounds(sums)) ThrowOutOfRange(TypeId::kInt8);
    if (result_ != SumResult::kBigintOrZero) sums.nulls = NullsWhereZero(marks_);
    Resize(0);
    form_ = Form::kNarrow;
    scale_ = 0;
    magnitude_ = 0;
    marked_groups_ = 0;
    return sums;
  }

  size_t MemoryBytes() const override { return CapacityBytes(marks_, narrow_, wide_, exact_); }

 protected:
  void Add(const Vector& values, const Groups& groups) override {
    if (marks_.empty()) scale_ = values.scale;
    Resize(groups.count());
    if (form_ == Form::kExact || IsEncoded(values)) return AddExactly(values, groups);
    if (values.scale < scale_) {
      const std::optional<Vector> rescaled = Rescale(values, scale_);
      return rescaled ? ExactSum::Add(*rescaled, groups) : AddExactly(values, groups);
    }
    const Int128 factor = PowerOfTen(values.scale - scale_);
    magnitude_ *= static_cast<double>(factor);
    const auto rows = static_cast<double>(values.size);
    double batch_magnitude = Magnitude(values.bounds) * rows;
    if (!HasBounds(values) || batch_magnitude >= kInt64Limit / kLeastBatches) {
      batch_magnitude = MeasuredMagnitude(values) * rows;
    }
    magnitude_ += batch_magnitude;
    if (magnitude_ >= kFastFormLimit) return AddExactly(values, groups);
    if (form_ == Form::kNarrow && magnitude_ >= kInt64Limit) {
      wide_.assign(narrow_.begin(), narrow_.end());
      narrow_.clear();
      form_ = Form::kWide;
    }
    if (factor != 1) {
      for (int64_t& sum : narrow_) sum = static_cast<int64_t>(sum * factor);
      for (Int128& sum : wide_) sum *= factor;
      scale_ = values.scale;
      marked_groups_ = 0;
    }
    // Display scales raise the marks afterwards, from what they were.
    const uint8_t mark = values.display_scales == nullptr ? scale_ + 1 : 0;
    if (groups.folds() && HasBounds(values) && batch_magnitude < kInt64Limit) {
      AddByFolding(values, groups, mark, batch_magnitude < kInt32Limit);
    } else if (form_ == Form::kNarrow) {
      AddToEachGroup(values, groups, mark, narrow_.data());
    } else {
      AddToEachGroup(values, groups, mark, wide_.data());
    }
    if (mark == 0) RaiseMarks(values, groups);
  }

 private:
  enum class Form : uint8_t { kNarrow, kWide, kExact };

  // Bounds that would let fewer batches than this fill 64 bits are worth making exact.
  static constexpr double kLeastBatches = 1024;

  void Resize(size_t groups) {
    marks_.resize(groups);
    narrow_.resize(form_ == Form::kNarrow ? groups : 0);
    wide_.resize(form_ == Form::kWide ? groups : 0);
    exact_.resize(form_ == Form::kExact ? groups : 0);
  }

  void AddByFolding(const Vector& values, const Groups& groups, uint8_t mark, bool fits_32_bits) {
    const auto emit = [&](size_t group, int64_t total) {
      if (mark != 0) marks_[group] = mark;
      if (form_ == Form::kNarrow) {
        narrow_[group] += total;
      } else {
        wide_[group] += total;
      }
    };
    VisitInteger(values.layout, [&]<typename T>(T) {
      const auto load = [in = values.values<T>()](size_t i) { return in[i]; };
      if constexpr (sizeof(T) <= sizeof(int32_t)) {
        if (fits_32_bits) return FoldGroups<Total<int32_t>>(groups, load, emit);
      }
      FoldGroups<Total<int64_t>>(groups, load, emit);
    });
  }

  template <typename Sum>
  void AddToEachGroup(const Vector& values, const Groups& groups, uint8_t mark, Sum* sums) {
    const uint32_t* ids = groups.ids();
    VisitWide(values.layout, [&]<typename T>(T) {
      const T* in = values.values<T>();
      for (size_t i = 0, rows = values.size; i < rows; ++i) sums[ids[i]] += static_cast<Sum>(in[i]);
    });
    if (mark != 0) MarkNewGroups(groups, mark, marks_, marked_groups_);
  }

  void RaiseMarks(const Vector& values, const Groups& groups) {
    uint8_t* marks = marks_.data();
    const uint8_t* shown = values.display_scales.get();
    const auto raise = [=](size_t group, uint8_t scale) {
      marks[group] = std::max<uint8_t>(marks[group], scale + 1);
    };
    if (groups.folds()) {
      FoldGroups<Greatest<uint8_t>>(groups, [=](size_t i) { return shown[i]; }, raise);
    } else {
      const uint32_t* ids = groups.ids();
      for (size_t i = 0, rows = values.size; i < rows; ++i) raise(ids[i], shown[i]);
    }
  }

  void AddExactly(const Vector& values, const Groups& groups) {
    if (form_ != Form::kExact) {
      const Vector sums = FinishFastForm();
      for (size_t group = 0; group < sums.size; ++group) exact_.push_back(NumericAt(sums, group));
      form_ = Form::kExact;
      Resize(sums.size);
    }
    const uint32_t* ids = groups.ids();
    for (size_t i = 0; i < values.size; ++i) exact_[ids[i]] = exact_[ids[i]] + NumericAt(values, i);
    MarkGroups(groups, 1, marks_.data());
  }

  Vector FinishFastForm() const {
    const size_t groups = marks_.size();
    Vector sums;
    if (form_ == Form::kNarrow) {
      sums = CopyIntegers(narrow_);
    } else {
      sums = Vector::Allocate(Layout::kInt128, groups);
      std::ranges::copy(wide_, sums.mutable_values<Int128>());
      sums = Narrow(sums);
    }
    sums.scale = scale_;
    const uint8_t* marks = marks_.data();
    // On the way to Numerics, a group without rows must not claim any decimals.
    if (scale_ > 0 && CountEqual(marks, groups, scale_ + 1) < groups) {
      sums.display_scales = AllocateArray<uint8_t>(groups);
      ForEachRow(groups, [=, out = sums.display_scales.get()](size_t i) {
        out[i] = marks[i] - (marks[i] != 0);
      });
    }
    return sums;
  }

  SumResult result_;
  Form form_ = Form::kNarrow;
  uint8_t scale_ = 0;
  double magnitude_ = 0;  // No sum is larger.
  // 0 for a group without rows, else one more than the largest display scale of its rows.
  std::vector<uint8_t> marks_;
  size_t marked_groups_ = 0;  // So many of the first have the highest mark.
  std::vector<int64_t> narrow_;
  std::vector<Int128> wide_;
  std::vector<Numeric> exact_;
};

class SumOfSquares final : public ExactSum {
 public:
  SumOfSquares() : ExactSum(SumResult::kNumeric) {}

 private:
  void Add(const Vector& values, const Groups& groups) override {
    ExactSum::Add(MultiplyNumerics(values, values, nullptr), groups);
  }
};

}  // namespace

AccumulatorPtr MakeExactSum(SumResult result) { return std::make_unique<ExactSum>(result); }

AccumulatorPtr MakeSumOfSquares(std::span<const Type>) { return std::make_unique<SumOfSquares>(); }

}  // namespace threescore
