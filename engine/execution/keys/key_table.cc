#include "engine/execution/keys/key_table.h"

#include <algorithm>
#include <atomic>

#include "engine/execution/keys/cancellable_ranges.h"
#include "engine/vector/masks.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// An array may have this many slots for each key, and is never refused below kSmallArray.
constexpr size_t kArraySlotsPerKey = 16;
constexpr size_t kSmallArray = 4096;
constexpr size_t kMaxArrayBits = 26;
// An estimate may be wrong, so it alone justifies only so much memory.
constexpr double kMaxExpectedKeys = 65536;
constexpr size_t kTinyArrayBits = 7;

bool IsArrayAffordable(size_t bits, size_t keys) {
  return bits <= kMaxArrayBits &&
         size_t{1} << bits <= std::max(kSmallArray, kArraySlotsPerKey * keys);
}

// The rows whose key differs from the row before; the first is one of them.
Selection RunStarts(const uint32_t* words, size_t word_count, size_t rows) {
  const Mask starts = FilledMask(rows, false);
  starts.get()[0] = 1;
  for (size_t w = 0; w < word_count; ++w) {
    ForEachRow(rows - 1, [in = words + w * rows, out = starts.get() + 1](size_t i) {
      out[i] |= static_cast<uint8_t>(in[i + 1] != in[i]);
    });
  }
  return Selection::FromMask(starts, rows);
}

// Gives the rows of the first run `first`, those of the next `first + 1`, and so on.
void NumberRuns(const Selection& starts, size_t rows, int32_t first, int32_t* out) {
  if (starts.size() == rows) {
    ForEachRow(rows, [=](size_t i) { out[i] = first + static_cast<int32_t>(i); });
    return;
  }
  const uint8_t* mask = starts.mask();
  int32_t number = first - 1;
  for (size_t i = 0; i < rows; ++i) out[i] = number += mask[i];
}

}  // namespace

KeyTable::KeyTable(std::span<const Type> types, double expected_keys)
    : coders_(types.begin(), types.end()),
      packing_(types.size()),
      expected_keys_(static_cast<size_t>(std::min(expected_keys, kMaxExpectedKeys))) {}

std::vector<Vector> KeyTable::Encode(std::span<const Vector> keys, bool add, Finder& finder) const {
  finder.resize(keys.size());
  std::vector<Vector> codes;
  codes.reserve(keys.size());
  for (size_t i = 0; i < keys.size(); ++i)
    codes.push_back(coders_[i].Encode(keys[i], add, finder[i]));
  return codes;
}

KeyTable::Inserted KeyTable::Insert(std::span<const Vector> keys, size_t rows) {
  std::vector<Vector> codes = Encode(keys, true, own_finder_);
  for (size_t i = 0; i < coders_.size(); ++i) {
    if (const uint64_t stretch = coders_[i].TakeStretch(); stretch > 1)
      Repack(packing_.Stretched(i, stretch), rows);
  }
  if (!packing_.Covers(codes)) Repack(packing_.Widened(codes), rows);
  if (std::optional<Vector> ids = FindInTinyArray(codes, rows)) return {std::move(*ids), {}};

  const auto words = AllocateArray<uint32_t>(rows * packing_.words());
  packing_.Pack(codes, rows, words.get(), nullptr);
  Inserted inserted{Vector::Allocate(Layout::kInt32, rows)};
  inserted.new_keys = InsertWords({words.get(), rows}, inserted.ids.mutable_values<int32_t>());
  inserted.ids.bounds = {0, static_cast<int64_t>(size()) - 1};
  return inserted;
}

size_t KeyTable::InsertAll(std::span<const Vector> keys, size_t rows, WorkerPool& pool,
                           int32_t* ids) {
  CHECK(keys_.empty());
  std::vector<Vector> codes = Encode(keys, true, own_finder_);
  if (!packing_.Covers(codes)) packing_ = packing_.Widened(codes);
  index_ = Index::kNone;
  MakeRoom(rows);
  keys_.resize(rows * packing_.words());
  const auto for_each_batch = [&](const std::function<void(Words, size_t)>& visit) {
    ParallelFor(pool, (rows + kBatchRows - 1) / kBatchRows, [&](size_t batch) {
      RunningCancellation().Check();
      const size_t first = batch * kBatchRows, count = std::min(kBatchRows, rows - first);
      std::vector<Vector> slices(codes.size());
      for (size_t i = 0; i < codes.size(); ++i) slices[i] = Slice(codes[i], first, count);
      const auto words = AllocateArray<uint32_t>(count * packing_.words());
      packing_.Pack(slices, count, words.get(), nullptr);
      visit({words.get(), count}, first);
    });
  };
  for_each_batch([&](Words words, size_t first) { EnterShared(words, first); });
  std::atomic<size_t> distinct = 0;
  for_each_batch([&](Words words, size_t first) {
    LookUp(words, TagsOf(words).get(), ids + first);
    size_t own = 0;
    for (size_t row = first; row < first + words.rows; ++row)
      own += static_cast<size_t>(ids[row]) == row;
    distinct += own;
  });
  return distinct;
}

// Other threads do the same with other numbers.
void KeyTable::EnterShared(Words words, size_t first_id) {
  const size_t word_count = packing_.words();
  for (size_t w = 0; w < word_count; ++w) {
    for (size_t row = 0; row < words.rows; ++row)
      keys_[(first_id + row) * word_count + w] = words.data[w * words.rows + row];
  }
  if (index_ == Index::kArray) {
    for (size_t row = 0; row < words.rows; ++row) {
      const std::atomic_ref slot(array_[words.data[row]]);
      // Threads that only read a common key's slot can share its cache line.
      if (slot.load(std::memory_order_relaxed) == kMissingKey)
        slot.store(static_cast<int32_t>(first_id + row), std::memory_order_relaxed);
    }
    return;
  }
  constexpr size_t kAhead = 16;
  const auto tags = TagsOf(words);
  for (size_t row = 0; row < words.rows; ++row) {
    hashed_.Prefetch(tags.get()[std::min(row + kAhead, words.rows - 1)]);
    const auto same = [&](int32_t id) { return word_count == 1 || SameKey(words, row, id); };
    hashed_.AddShared(tags.get()[row], same, first_id + row);
  }
}

void KeyTable::Repack(KeyPacking wider, size_t more_keys) {
  keys_ = wider.Repack(packing_, keys_);
  packing_ = std::move(wider);
  if (index_ == Index::kNone && packing_.words() == 1) return;
  index_ = Index::kNone;
  MakeRoom(more_keys);
}

// A handful of groups, all seen before, is looked up 64 rows at a time.
std::optional<Vector> KeyTable::FindInTinyArray(std::span<const Vector> codes, size_t rows) const {
  if (index_ != Index::kArray || packing_.bits() > kTinyArrayBits) return std::nullopt;
  const auto table = AllocateArray<uint8_t>(array_.size());
  std::ranges::copy(array_, table.get());
  const auto words = AllocateArray<uint8_t>(rows);
  packing_.Pack(codes, rows, words.get());
  Vector ids = Vector::Allocate(Layout::kInt8, rows);
  auto* out = ids.mutable_values<uint8_t>();
  LookUpBytes(table.get(), array_.size(), reinterpret_cast<const int8_t*>(words.get()), rows, out);
  if (CountEqual(out, rows, static_cast<uint8_t>(kMissingKey)) > 0) return std::nullopt;
  ids.bounds = {0, static_cast<int64_t>(size()) - 1};
  return ids;
}

Selection KeyTable::InsertWords(Words words, int32_t* ids) {
  if (index_ == Index::kArray) return InsertEach(words, ids);
  const Selection starts = RunStarts(words.data, packing_.words(), words.rows);
  if (index_ == Index::kNone && Ascends(words)) return InsertAscending(words, starts, ids);
  return starts.size() * 2 <= words.rows ? InsertRuns(words, starts, ids) : InsertEach(words, ids);
}

bool KeyTable::Ascends(Words words) const {
  if (packing_.words() > 1 || (!keys_.empty() && words.data[0] < keys_.back())) return false;
  return Vectorized([=] {
    int descents = 0;
    for (size_t i = 1; i < words.rows; ++i)
      descents |= static_cast<int>(words.data[i] < words.data[i - 1]);
    return descents == 0;
  });
}

Selection KeyTable::InsertAscending(Words words, const Selection& starts, int32_t* ids) {
  const size_t continued = !keys_.empty() && words.data[0] == keys_.back() ? 1 : 0;
  const size_t first = keys_.size() - continued;
  NumberRuns(starts, words.rows, static_cast<int32_t>(first), ids);
  const auto rows = AllocateArray<uint32_t>(starts.size());
  std::copy_n(starts.rows(), starts.size(), rows.get());
  keys_.resize(first + starts.size());
  ForEachRow(starts.size(), [in = words.data, at = rows.get(), out = &keys_[first]](size_t i) {
    out[i] = in[at[i]];
  });
  return {std::shared_ptr<const uint32_t>(rows, rows.get() + continued), starts.size() - continued};
}

Selection KeyTable::InsertRuns(Words words, const Selection& starts, int32_t* ids) {
  const size_t runs = starts.size();
  const auto run_words = AllocateArray<uint32_t>(runs * packing_.words());
  for (size_t w = 0; w < packing_.words(); ++w) {
    Compress(words.data + w * words.rows, sizeof(uint32_t), starts.mask(), words.rows,
             run_words.get() + w * runs);
  }
  const auto run_ids = AllocateArray<int32_t>(runs);
  const Selection new_runs = InsertEach({run_words.get(), runs}, run_ids.get());
  NumberRuns(starts, words.rows, 0, ids);
  for (size_t i = 0; i < words.rows; ++i) ids[i] = run_ids.get()[ids[i]];
  return new_runs.size() == 0 ? new_runs : starts.Then(new_runs);
}

Selection KeyTable::InsertEach(Words words, int32_t* ids) {
  MakeRoom(words.rows);
  const auto tags = TagsOf(words);
  LookUp(words, tags.get(), ids);
  const auto missing_mask = AllocateArray<uint8_t>(words.rows);
  ForEachRow(words.rows, [=, out = missing_mask.get()](size_t i) { out[i] = ids[i] < 0; });
  const size_t missing = CountSet(missing_mask.get(), words.rows);
  if (missing == 0) return {};

  const auto new_rows = AllocateArray<uint32_t>(missing);
  uint32_t* rows = new_rows.get();
  MaskToRows(missing_mask.get(), words.rows, rows);
  const size_t word_count = packing_.words();
  const size_t before = size();
  size_t next = before;
  keys_.resize((before + missing) * word_count);
  // Each row is written as if it were new, and kept only if it was, which needs no branch.
  const auto add_each = [&](const auto& find_or_add) {
    for (size_t i = 0; i < missing; ++i) {
      const uint32_t row = rows[i];
      ids[row] = find_or_add(row);
      rows[next - before] = row;
      next += static_cast<size_t>(ids[row]) == next;
    }
  };
  if (index_ == Index::kArray) {
    add_each([&](uint32_t row) {
      keys_[next] = words.data[row];
      int32_t& slot = array_[words.data[row]];
      return slot = static_cast<int32_t>(std::min<uint32_t>(slot, next));
    });
  } else {
    add_each([&](uint32_t row) {
      for (size_t w = 0; w < word_count; ++w)
        keys_[next * word_count + w] = words.data[w * words.rows + row];
      const auto same = [&](int32_t id) { return word_count == 1 || SameKey(words, row, id); };
      return hashed_.FindOrAdd(tags.get()[row], same, next);
    });
  }
  keys_.resize(next * word_count);
  return {new_rows, next - before};
}

void KeyTable::MakeRoom(size_t more_keys) {
  const size_t wanted = size() + more_keys;
  if (index_ == Index::kArray || (index_ == Index::kHash && hashed_.HasRoomFor(wanted))) return;
  if (IsArrayAffordable(packing_.bits(), std::max(wanted, expected_keys_))) {
    index_ = Index::kArray;
    hashed_ = {};
    const size_t slots = size_t{1} << packing_.bits();
    array_.clear();
    array_.reserve(slots);
    InCancellableRanges(slots,
                        [&](size_t /*begin*/, size_t end) { array_.resize(end, kMissingKey); });
    InCancellableRanges(keys_.size(), [&](size_t begin, size_t end) {
      for (size_t id = begin; id < end; ++id) array_[keys_[id]] = static_cast<int32_t>(id);
    });
    return;
  }
  if (index_ == Index::kHash) {
    hashed_.Reserve(wanted);
    return;
  }
  index_ = Index::kHash;
  array_ = std::vector<int32_t>();
  hashed_.Clear();
  hashed_.Reserve(std::max(wanted, expected_keys_));
  const size_t word_count = packing_.words();
  InCancellableRanges(size(), [&](size_t begin, size_t end) {
    for (size_t id = begin; id < end; ++id) {
      uint32_t tag = 0;
      for (size_t w = 0; w < word_count; ++w) tag = MixTag(tag + keys_[id * word_count + w]);
      hashed_.Add(tag, id);
    }
  });
}

std::shared_ptr<uint32_t> KeyTable::TagsOf(Words words) const {
  if (index_ != Index::kHash) return nullptr;
  auto tags = AllocateArray<uint32_t>(words.rows);
  uint32_t* out = tags.get();
  ForEachRow(words.rows, [=](size_t i) { out[i] = MixTag(words.data[i]); });
  for (size_t w = 1; w < packing_.words(); ++w) {
    ForEachRow(words.rows, [=, in = words.data + w * words.rows](size_t i) {
      out[i] = MixTag(out[i] + in[i]);
    });
  }
  return tags;
}

bool KeyTable::SameKey(Words words, size_t row, int32_t id) const {
  const size_t word_count = packing_.words();
  uint32_t difference = 0;
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t w = 0; w < word_count; ++w) {
    difference |= keys_[id * word_count + w] ^ words.data[w * words.rows + row];
  }
  return difference == 0;
}

void KeyTable::LookUp(Words words, const uint32_t* tags, int32_t* ids) const {
  if (index_ == Index::kArray) {
    ForEachRow(words.rows, [=, array = array_.data()](size_t i) { ids[i] = array[words.data[i]]; });
    return;
  }
  hashed_.FindTags(tags, words.rows, ids);
  const size_t word_count = packing_.words();
  if (word_count == 1 || keys_.empty()) return;
  // Without a branch, so that the cache misses overlap. Tags of different keys are seldom equal.
  uint32_t difference = 0;
  for (size_t w = 0; w < word_count; ++w) {
    const uint32_t *known = keys_.data() + w, *sought = words.data + w * words.rows;
    for (size_t row = 0; row < words.rows; ++row) {
      const auto found = static_cast<uint32_t>(~ids[row] >> 31);
      difference |= (known[(ids[row] & found) * word_count] ^ sought[row]) & found;
    }
  }
  for (size_t row = 0; difference != 0 && row < words.rows; ++row) {
    const auto same = [&](int32_t id) { return SameKey(words, row, id); };
    if (ids[row] != kMissingKey && !same(ids[row])) ids[row] = hashed_.Find(tags[row], same);
  }
}

void KeyTable::Seal() { MakeRoom(0); }

Vector KeyTable::Find(std::span<const Vector> keys, size_t rows, Finder& finder) const {
  Vector found = Vector::Allocate(Layout::kInt32, rows);
  auto* ids = found.mutable_values<int32_t>();
  if (keys_.empty() || keys.empty()) {
    std::fill_n(ids, rows, keys_.empty() ? kMissingKey : 0);
    return found;
  }
  const auto words = AllocateArray<uint32_t>(rows * packing_.words());
  const Mask outside = FilledMask(rows, false);
  packing_.Pack(Encode(keys, false, finder), rows, words.get(), outside.get());
  LookUp({words.get(), rows}, TagsOf({words.get(), rows}).get(), ids);
  ForEachRow(rows,
             [=, miss = outside.get()](size_t i) { ids[i] |= -static_cast<int32_t>(miss[i]); });
  return found;
}

bool KeyTable::hashes() const {
  return index_ == Index::kHash || std::ranges::any_of(coders_, [&](const KeyCoder& coder) {
           return 2 * coder.numbered_values() > size();
         });
}

size_t KeyTable::MemoryBytes() const {
  size_t bytes = (keys_.capacity() + array_.capacity()) * sizeof(uint32_t) + hashed_.MemoryBytes();
  for (const KeyCoder& coder : coders_) bytes += coder.MemoryBytes();
  return bytes;
}

size_t KeyTable::PeakBytes(size_t rows) const {
  const size_t count = size() + rows, indexed = std::max(count, expected_keys_);
  // The keys may come to need another bit, or to be too sparse for an array.
  size_t index_bytes = TagTable::PeakBytesFor(indexed);
  for (const size_t bits : {packing_.bits(), packing_.bits() + 1}) {
    if (IsArrayAffordable(bits, indexed))
      index_bytes = std::max(index_bytes, sizeof(int32_t) << bits);
  }
  size_t bytes = index_bytes + 3 * count * packing_.words() * sizeof(uint32_t);
  for (const KeyCoder& coder : coders_) bytes += coder.PeakBytes(rows);
  return std::max(bytes, MemoryBytes());
}

void KeyTable::Clear() {
  expected_keys_ = size();
  keys_.clear();
  index_ = Index::kNone;
  for (size_t i = 0; i < own_finder_.size(); ++i) coders_[i].Shrink(own_finder_[i]);
}

}  // namespace threescore
