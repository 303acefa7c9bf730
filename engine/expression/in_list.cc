#include "engine/expression/in_list.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/expression/compare.h"
#include "engine/types/folding.h"
#include "engine/types/utf8.h"
#include "engine/vector/access.h"
#include "engine/vector/booleans.h"
#include "engine/vector/compared_form.h"
#include "engine/vector/float_order.h"
#include "engine/vector/folded_strings.h"
#include "engine/vector/integer_bitmap.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

constexpr size_t kMaxPackedBytes = 7;

// A short string's bytes and length as one number; one that is no short string's for a longer one.
// Reads eight bytes.
int64_t Pack(std::string_view string) {
  uint64_t bytes = 0;
  std::memcpy(&bytes, string.data(), sizeof bytes);
  const uint64_t size = std::min(string.size(), kMaxPackedBytes + 1);
  const uint64_t kept = (uint64_t{1} << 8 * std::min(size, kMaxPackedBytes)) - 1;
  return static_cast<int64_t>((bytes & kept) | size << 56);
}

Vector PackAll(const Vector& strings, bool padded) {
  Vector packed = Vector::Allocate(Layout::kInt64, strings.size);
  const auto* in = strings.values<std::string_view>();
  std::transform(
      in, in + strings.size, packed.mutable_values<int64_t>(),
      [=](std::string_view string) { return Pack(padded ? WithoutPadding(string) : string); });
  return packed;
}

}  // namespace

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
    bitmap_.emplace(IntRange{items_.front(), items_.back()});
    for (const int64_t item : items_) bitmap_->Add(item);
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
    if (possible.size() > kComparedItems && bitmap_) {
      return BoolsFromMask(bitmap_->Contains(integers), rows);
    }
    Mask found = AllocateArray<uint8_t>(rows);
    VisitInteger(integers.layout, [&]<typename T>(T) {
      const T* in = integers.values<T>();
      if (possible.size() <= kComparedItems) return CompareEach(in, rows, possible, found.get());
      std::transform(in, in + rows, found.get(), [&](T value) { return hashed_.contains(value); });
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

  std::vector<int64_t> items_;
  int scale_;
  std::optional<IntegerBitmap> bitmap_;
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
      folding_(FoldingOf(type_)),
      items_(std::move(items)),
      has_null_(std::erase_if(items_, std::mem_fn(&Value::is_null)) > 0) {
  if (folding_) {
    type_ = TypeId::kBpchar;
    for (Value& item : items_) {
      std::string folded;
      AppendFolded(*folding_, item.string(), folded);
      item = Value(std::move(folded));
    }
  }
  if (type_.representation() != Representation::kString || !EqualsAsHeld(type_)) return;
  const auto is_short = [](const Value& item) { return item.string().size() <= kMaxPackedBytes; };
  if (!std::ranges::all_of(items_, is_short)) return;
  const Vector packed = PackAll(Vector::FromValues(type_, items_), type_.id == TypeId::kBpchar);
  const auto* first = packed.values<int64_t>();
  integers_ = std::make_unique<IntegerSet>(std::vector(first, first + packed.size), 0);
}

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

  const bool is_string = type_.representation() == Representation::kString && EqualsAsHeld(type_);
  const bool padded = type_.id == TypeId::kBpchar;
  if (is_string && integers_ != nullptr) return integers_->Contains(PackAll(vector, padded));
  const auto unpadded = [=](std::string_view string) {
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
  Vector found = ContainsSlots(Flatten(folding_ ? FoldStrings(*folding_, vector) : vector));
  if (has_null_) found = WithNulls(found, RowsThatAre(false, found));
  return WithNulls(std::move(found), NullRows(vector));
}

}  // namespace threescore
