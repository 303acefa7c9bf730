// min and max, and bool_and and bool_or, which are those of booleans.
//
// While the values are integers, floats or numerics of one scale, a state is a 64-bit key of which
// the greatest wins; for min its bits are inverted. Anything else is kept as Values.
#include <bit>
#include <cmath>
#include <numeric>

#include "engine/functions/aggregates/accumulators.h"
#include "engine/functions/aggregates/fold.h"
#include "engine/types/utf8.h"
#include "engine/vector/access.h"
#include "engine/vector/compared_form.h"
#include "engine/vector/numerics.h"
#include "engine/vector/sort_keys.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

class Extreme final : public StrictAccumulator {
 public:
  Extreme(Type type, bool least) : type_(std::move(type)), flip_(least ? -1 : 0) {}

  Vector Finish(size_t group_count) override {
    Resize(group_count);
    Vector result = keyed_ && type_.representation() <= Representation::kNumeric
                        ? FinishKeys()
                        : FinishValues(group_count);
    keyed_ = true;
    Resize(0);
    string_bytes_ = 0;
    return result;
  }

  size_t MemoryBytes() const override {
    return CapacityBytes(keys_, seen_, values_, places_) + string_bytes_;
  }

 private:
  void Resize(size_t groups) {
    keys_.resize(keyed_ ? groups : 0, INT64_MIN);
    seen_.resize(keyed_ ? groups : 0);
    seen_groups_ = std::min(seen_groups_, seen_.size());
    values_.resize(keyed_ ? 0 : groups);
  }

  void Add(const Vector& values, const Groups& groups) override {
    if (seen_.empty()) scale_ = values.scale;
    const bool has_keys =
        values.layout == Layout::kFloat ||
        (HasBounds(values) && OrdersAsHeld(type_) && values.dictionary == nullptr &&
         values.display_scales == nullptr && values.scale == scale_);
    if (keyed_ && !has_keys) SwitchToValues();
    Resize(groups.count());
    if (keyed_) return AddKeys(values, groups);
    if (type_.representation() == Representation::kString && OrdersAsHeld(type_))
      return AddStrings(values, groups);
    const uint32_t* ids = groups.ids();
    for (const uint32_t i : Contenders(values, groups)) {
      Value value = values.ValueAt(type_, i);
      Value& best = values_[ids[i]];
      if (best.is_null() || !Beats(CompareValues(type_, best, value))) best = std::move(value);
    }
  }

  // Where the slots can be compared as they are, only each group's best row. Otherwise all rows.
  std::vector<uint32_t> Contenders(const Vector& values, const Groups& groups) {
    if (values.layout == Layout::kInterval) {
      return BestRows(groups, values.size,
                      [in = values.values<Interval>()](size_t i) { return in[i].Span(); });
    }
    if (type_.id == TypeId::kNumeric && !IsEncoded(values)) {
      return VisitWide(values.layout, [&]<typename T>(T) {
        return BestRows(groups, values.size, [in = values.values<T>()](size_t i) { return in[i]; });
      });
    }
    if (type_.id == TypeId::kEnum) {
      const Vector ranks = Expand(ComparedForm(type_, values));
      return BestRows(groups, values.size,
                      [in = ranks.values<int32_t>()](size_t i) { return in[i]; });
    }
    if (values.dictionary != nullptr && !values.constant &&
        values.dictionary->size <= values.size) {
      RankEntries(values.dictionary);
      return VisitInteger(values.layout, [&]<typename T>(T) {
        return BestRows(groups, values.size,
                        [&, in = values.values<T>()](size_t i) { return entry_ranks_[in[i]]; });
      });
    }
    std::vector<uint32_t> all(values.size);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  void RankEntries(const std::shared_ptr<const Vector>& dictionary) {
    if (std::exchange(ranked_, dictionary) == dictionary) return;
    const Vector keys = SortKeys(type_, *dictionary);
    std::vector<int32_t> order(keys.size);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int32_t entry) { return StringAt(keys, entry); });
    entry_ranks_.resize(keys.size);
    for (size_t rank = 0; rank < order.size(); ++rank)
      entry_ranks_[order[rank]] = static_cast<int32_t>(rank);
  }

  template <typename Load>
  std::vector<uint32_t> BestRows(const Groups& groups, size_t rows, Load load) {
    const uint32_t* ids = groups.ids();
    places_.resize(groups.count());
    std::vector<uint32_t> best;
    for (uint32_t i = 0; i < rows; ++i) {
      uint32_t& place = places_[ids[i]];
      if (place >= best.size() || ids[best[place]] != ids[i]) {
        place = best.size();
        best.push_back(i);
      } else if ((load(i) ^ flip_) >= (load(best[place]) ^ flip_)) {
        best[place] = i;
      }
    }
    return best;
  }

  bool Beats(int order) const { return flip_ != 0 ? order < 0 : order > 0; }

  // Whether the bounds show that no value beats that of any group.
  bool AreAllBeaten(const Vector& values, const Groups& groups) const {
    if (!groups.few() || !HasBounds(values)) return false;
    const int64_t best = (flip_ != 0 ? values.bounds.min : values.bounds.max) ^ flip_;
    return std::ranges::count(seen_, 0) == 0 && std::ranges::min(keys_) >= best;
  }

  void AddKeys(const Vector& values, const Groups& groups) {
    if (AreAllBeaten(values, groups)) return;
    const auto add = [&]<typename Load>(Load load) {
      using Key = decltype(load(0));
      const auto raise = [keys = keys_.data()](size_t group, int64_t key) {
        keys[group] = std::max(keys[group], key);
      };
      if (groups.folds()) return FoldGroups<Greatest<Key>>(groups, load, raise);
      const uint32_t* ids = groups.ids();
      for (size_t i = 0, rows = values.size; i < rows; ++i) raise(ids[i], load(i));
    };
    if (values.layout == Layout::kFloat) {
      add([in = values.values<double>(), flip = flip_](size_t i) {
        return ReversibleFloatKey(in[i]) ^ flip;
      });
    } else {
      VisitInteger(values.layout, [&]<typename T>(T) {
        add([in = values.values<T>(), flip = static_cast<T>(flip_)](size_t i) -> T {
          return in[i] ^ flip;
        });
      });
    }
    MarkNewGroups(groups, 1, seen_, seen_groups_);
  }

  void AddStrings(const Vector& strings, const Groups& groups) {
    const auto compared = [padded = type_.id == TypeId::kBpchar](std::string_view string) {
      return padded ? WithoutPadding(string) : string;
    };
    const uint32_t* ids = groups.ids();
    for (size_t i = 0; i < strings.size; ++i) {
      const std::string_view string = StringAt(strings, i);
      Value& best = values_[ids[i]];
      if (!best.is_null()) {
        if (!Beats(compared(string).compare(compared(best.string())))) continue;
        string_bytes_ -= best.string().size();
      }
      best = Value(std::string(string));
      string_bytes_ += string.size();
    }
  }

  void SwitchToValues() {
    const Vector so_far = FinishKeys();
    for (size_t group = 0; group < so_far.size; ++group) {
      values_.push_back(so_far.ValueAt(type_, group));
    }
    keyed_ = false;
  }

  Vector FinishKeys() {
    const size_t groups = keys_.size();
    // Groups without rows repeat another's key, so that they widen no bounds.
    const size_t first_seen = std::ranges::find(seen_, 1) - seen_.begin();
    ForEachRow(groups, [keys = keys_.data(), seen = seen_.data(), flip = flip_,
                        filler = first_seen < groups ? keys_[first_seen] : flip_](size_t i) {
      const int64_t key = keys[i];
      keys[i] = (seen[i] != 0 ? key : filler) ^ flip;
    });
    Vector result;
    if (type_.representation() == Representation::kFloat) {
      result = Vector::Allocate(Layout::kFloat, groups);
      std::ranges::transform(keys_, result.mutable_values<double>(), FloatOfKey);
    } else {
      result = CopyIntegers(keys_);
      result.scale = scale_;
    }
    result.nulls = NullsWhereZero(seen_);
    return result;
  }

  Vector FinishValues(size_t groups) {
    values_.resize(groups);
    return Vector::FromValues(type_, values_);
  }

  Type type_;
  int64_t flip_;
  bool keyed_ = true;
  uint8_t scale_ = 0;
  std::vector<int64_t> keys_;
  std::vector<uint8_t> seen_;
  size_t seen_groups_ = 0;
  std::vector<Value> values_;
  std::vector<uint32_t> places_;  // Of each group in BestRows, or stale.
  size_t string_bytes_ = 0;
  std::shared_ptr<const Vector> ranked_;  // The dictionary whose entries these are for.
  std::vector<int32_t> entry_ranks_;
};

}  // namespace

AccumulatorPtr MakeExtreme(const Type& type, bool least) {
  return std::make_unique<Extreme>(type, least);
}

}  // namespace threescore
