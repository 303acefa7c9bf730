#include "engine/execution/join/order_codes.h"

#include <algorithm>

#include "engine/vector/access.h"
#include "engine/vector/float_order.h"
#include "engine/vector/numerics.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

// How many floats apart the codes of equal numerics at different scales can be, with room to spare.
constexpr int64_t kNumericSlack = 8;

double NearFloat(const Vector& numerics, size_t row) {
  if (IsEncoded(numerics)) return numerics.IsNull(row) ? 0 : NumericAt(numerics, row).ToDouble();
  const double unscaled = HasBounds(numerics) ? static_cast<double>(IntegerAt(numerics, row))
                                              : static_cast<double>(WideAt(numerics, row));
  return unscaled / static_cast<double>(kPowersOfTen[numerics.scale]);
}

}  // namespace

OrderCoder::OrderCoder(Type type, const Vector& values) : type_(std::move(type)) {
  const Representation held = type_.representation();
  if (held == Representation::kInteger && OrdersAsHeld(type_)) method_ = Method::kInteger;
  if (held == Representation::kFloat) method_ = Method::kFloat;
  if (held == Representation::kNumeric) method_ = Method::kNearFloat;
  if (method_ != Method::kRank) return;
  for (size_t row = 0; row < values.size; ++row) {
    if (values.IsNull(row)) continue;
    bytes_ += sizeof(std::string) + ranked_.emplace_back(SortKeyAt(values, row)).size();
  }
  std::ranges::sort(ranked_);
  ranked_.erase(std::unique(ranked_.begin(), ranked_.end()), ranked_.end());
}

std::string OrderCoder::SortKeyAt(const Vector& values, size_t row) const {
  std::string key;
  AppendSortKey(type_, values.ValueAt(type_, row), key);
  return key;
}

std::vector<int64_t> OrderCoder::Codes(const Vector& values) const {
  if (method_ == Method::kInteger) {
    const Vector wide = Expand(ConvertWidth(values, Layout::kInt64));
    return {wide.values<int64_t>(), wide.values<int64_t>() + wide.size};
  }
  std::vector<int64_t> codes(values.size);
  for (size_t row = 0; row < values.size; ++row) {
    if (method_ == Method::kFloat) {
      codes[row] = FloatOrderKey(values.values<double>()[values.constant ? 0 : row]);
    } else if (method_ == Method::kNearFloat) {
      codes[row] = FloatOrderKey(NearFloat(values, row));
    } else if (!values.IsNull(row)) {
      // The even codes are for the values between those of the build side.
      const std::string key = SortKeyAt(values, row);
      const auto place = std::ranges::lower_bound(ranked_, key);
      codes[row] =
          2 * (place - ranked_.begin()) + (place != ranked_.end() && *place == key ? 1 : 0);
    }
  }
  return codes;
}

std::vector<int64_t> OrderCoder::Limits(CompareOp op, const Vector& limits) const {
  const bool is_strict = op == CompareOp::kLess || op == CompareOp::kGreater;
  const int64_t outward = method_ == Method::kNearFloat ? kNumericSlack : is_strict ? -1 : 0;
  const int64_t shift =
      op == CompareOp::kLess || op == CompareOp::kLessOrEqual ? outward : -outward;
  std::vector<int64_t> codes = Codes(limits);
  for (int64_t& code : codes) {
    // The extremes stand for no limit at all. No other code is near enough to them to overflow.
    code += code == INT64_MIN || code == INT64_MAX ? 0 : shift;
  }
  return codes;
}

}  // namespace threescore
