#include "engine/expression/in_list.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>

#include "engine/expression/compare.h"
#include "engine/types/utf8.h"
#include "engine/vector/access.h"
#include "engine/vector/booleans.h"
#include "engine/vector/float_order.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {

// By size: a range, comparisons with every item, a bitmap or a hash set.
class InList::IntegerSet {
 public:
  IntegerSet(std::vector<int64_t> items, int scale) : items_(std::move(items)), scale_(scale) {
    std::ranges::sort(items_);
    items_.erase(std::unique(items_.begin(), items_.end()), items_.end());
    if (items_.size() <= kComparedItems) return;
    if (Offset(items_.back()) >= kMaxBitmapBits) {
      hashed_.insert(items_.begin(), items_.end());
      return;
    }
    // The bit after the last item's stays clear, for all values out of range.
    bitmap_.resize((Offset(items_.back()) + 1) / 64 + 1);
    for (const int64_t item : items_)
      bitmap_[Offset(item) / 64] |= uint64_t{1} << Offset(item) % 64;
  }

  int scale() const { return scale_; }

  // Requires a vector that is not constant.
  Vector Contains(const Vector& integers) const {
    const std::span<const int64_t> possible(std::ranges::lower_bound(items_, integers.bounds.min),
                                            std::ranges::upper_bound(items_, integers.bounds.max));
    const size_t rows = integers.size;
    if (possible.empty()) return ConstantBool(false, rows);
    if (Offset(possible.back()) - Offset(possible.front()) == possible.size() - 1) {
      return InRange(integers, possible.front(), possible.back());
    }
    Mask found = AllocateArray<uint8_t>(rows);
    VisitInteger(integers.layout, [&]<typename T>(T) {
      if (possible.size() <= kComparedItems) {
        CompareEach(integers.values<T>(), rows, possible, found.get());
      } else {
        LookUpEach(integers.values<T>(), rows, found.get());
      }
    });
    return BoolsFromMask(std::move(found), rows);
  }

 private:
  static constexpr size_t kComparedItems = 8;
  static constexpr uint64_t kMaxBitmapBits = 1 << 22;

  uint64_t Offset(int64_t value) const { return static_cast<uint64_t>(value) - items_.front(); }

  template <typename T>
  static void CompareEach(const T* in, size_t rows, std::span<const int64_t> items, uint8_t* out) {
    std::array<T, kComparedItems> wanted;
    for (size_t k = 0; k < kComparedItems; ++k) wanted[k] = items[k % items.size()];
    ForEachRow(rows, [=](size_t i) {
      bool any = false;
      for (const T item : wanted) any |= in[i] == item;
      out[i] = any;
    });
  }

  template <typename T>
  void LookUpEach(const T* in, size_t rows, uint8_t* __restrict out) const {
    if (bitmap_.empty()) {
      for (size_t i = 0; i < rows; ++i) out[i] = hashed_.contains(in[i]);
      return;
    }
    const uint64_t outside = Offset(items_.back()) + 1;
    for (size_t i = 0; i < rows; ++i) {
      const uint64_t bit = std::min(Offset(in[i]), outside);
      out[i] = bitmap_[bit / 64] >> bit % 64 & 1;
    }
  }

  std::vector<int64_t> items_;
  int scale_;
  std::vector<uint64_t> bitmap_;
  absl::flat_hash_set<int64_t> hashed_;
};

class InList::StringSet {
 public:
  explicit StringSet(std::vector<std::string> items) : items_(std::move(items)) {
    for (const std::string& item : items_) set_.emplace(item.data(), item.size());
  }

  bool Contains(std::string_view string) const {
    return set_.contains(absl::string_view(string.data(), string.size()));
  }

 private:
  std::vector<std::string> items_;
  absl::flat_hash_set<absl::string_view> set_;
};

InList::InList(Type type, std::vector<Value> items)
    : type_(std::move(type)),
      items_(std::move(items)),
      has_null_(std::erase_if(items_, std::mem_fn(&Value::is_null)) > 0) {}

InList::~InList() = default;

InList::IntegerSet& InList::IntegersAt(int scale) {
  if (integers_ != nullptr && integers_->scale() == scale) return *integers_;
  const Representation representation = type_.representation();
  std::vector<int64_t> integers;
  for (const Value& item : items_) {
    if (representation == Representation::kInteger) {
      integers.push_back(item.integer());
    } else if (representation == Representation::kFloat) {
      integers.push_back(FloatOrderKey(item.real()));
    } else if (const auto unscaled = item.numeric().Unscaled(scale)) {
      if (*unscaled == static_cast<int64_t>(*unscaled)) integers.push_back(*unscaled);
    }
  }
  integers_ = std::make_unique<IntegerSet>(std::move(integers), scale);
  return *integers_;
}

Vector InList::ContainsSlots(const Vector& vector) {
  if (vector.layout == Layout::kFloat) return IntegersAt(0).Contains(AsOrderedIntegers(vector));
  if (HasBounds(vector)) return IntegersAt(vector.scale).Contains(vector);

  const bool is_string = type_.representation() == Representation::kString;
  const auto unpadded = [padded = type_.id == TypeId::kBpchar](std::string_view string) {
    return padded ? WithoutPadding(string) : string;
  };
  const auto sort_key = [&](const Value& value) {
    std::string key;
    AppendSortKey(type_, value, key);
    return key;
  };
  if (strings_ == nullptr) {
    std::vector<std::string> keys;
    keys.reserve(items_.size());
    for (const Value& item : items_) {
      keys.push_back(is_string ? std::string(unpadded(item.string())) : sort_key(item));
    }
    strings_ = std::make_unique<StringSet>(std::move(keys));
  }
  Mask found = AllocateArray<uint8_t>(vector.size);
  for (size_t i = 0; i < vector.size; ++i) {
    found.get()[i] = is_string ? strings_->Contains(unpadded(vector.values<std::string_view>()[i]))
                               : strings_->Contains(sort_key(vector.ValueAt(type_, i)));
  }
  return BoolsFromMask(std::move(found), vector.size);
}

Vector InList::Contains(const Vector& vector) {
  if (items_.empty() && !has_null_) return ConstantBool(false, vector.size);
  Vector found = ContainsSlots(Flatten(vector));
  if (has_null_) found = WithNulls(found, RowsThatAre(false, found));
  return WithNulls(std::move(found), NullRows(vector));
}

}  // namespace threescore
