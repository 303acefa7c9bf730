#include "engine/storage/key_index.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "engine/storage/encoding/checks.h"
#include "engine/storage/encoding/integers.h"
#include "engine/vector/distribution_hash.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// From this many hashes on, reading a page through a filter can beat searching it for each.
constexpr size_t kManyHashes = 256;
constexpr size_t kEntriesPerSearch = 32;
constexpr size_t kFilterBitsPerHash = 32;

KeyVectors ComputeKeys(const KeyDefinition& key, const Batch& inputs) {
  if (key.compute) return key.compute(inputs);
  KeyVectors keys;
  for (size_t i = 0; i < inputs.width(); ++i) keys.columns.push_back(inputs.column(i));
  return keys;
}

Batch ReadInputs(const ColumnFile& file, const Zone& zone, const KeyDefinition& key) {
  Batch inputs(zone.rows);
  for (const Field& field : key.inputs) {
    inputs.AddColumn(Slice(file.Read(zone.block, field), zone.offset, zone.rows));
  }
  return inputs;
}

// How many of the sorted entries are below `hash`. Hashes are spread evenly, so starting from where
// it should be misses the processor's cache less often than halving does.
size_t CountBelow(std::span<const uint64_t> entries, uint64_t hash) {
  if (entries.empty() || hash <= entries.front()) return 0;
  if (hash > entries.back()) return entries.size();
  const double share = static_cast<double>(hash - entries.front()) /
                       static_cast<double>(entries.back() - entries.front());
  const size_t last = entries.size() - 1;
  size_t low = static_cast<size_t>(share * static_cast<double>(last)), high = low;
  for (size_t step = 8; entries[low] >= hash; step *= 2) {
    high = low;
    low -= std::min(low, step);
  }
  for (size_t step = 8; entries[high] < hash; step *= 2) {
    low = high;
    high = std::min(last, high + step);
  }
  return std::lower_bound(entries.begin() + low, entries.begin() + high, hash) - entries.begin();
}

void SearchPage(std::span<const uint64_t> page, std::span<const uint64_t> hashes,
                IndexEntries& found) {
  for (const uint64_t hash : hashes) {
    for (size_t at = CountBelow(page, hash); at < page.size() && HashOfEntry(page[at]) == hash;
         ++at) {
      found.push_back(page[at]);
    }
  }
}

void FilterPage(std::span<const uint64_t> page, std::span<const uint64_t> hashes,
                const SoughtHashes& sought, IndexEntries& found) {
  const auto first = std::ranges::lower_bound(page, hashes.front());
  const auto end = std::ranges::upper_bound(page, hashes.back() | kEntryRowMask);
  for (const uint64_t entry : std::span(first, end)) {
    if (!sought.MayContain(entry)) continue;
    if (hashes[CountBelow(hashes, HashOfEntry(entry))] == HashOfEntry(entry))
      found.push_back(entry);
  }
}

}  // namespace

void AddEntries(std::span<const Type> types, const KeyVectors& keys, bool with_nulls,
                uint32_t first_row, IndexEntries& entries) {
  const size_t before = entries.size(), count = keys.columns.front().size;
  if (count == 0) return;
  CHECK(first_row + (keys.rows ? keys.rows->rows()[count - 1] : count) <= kEntryRowMask);
  entries.resize(before + count);
  uint64_t* added = entries.data() + before;
  HashKeys(types, keys.columns, {added, count});
  if (keys.rows) {
    const uint32_t* rows = keys.rows->rows();
    ForEachRow(count, [=](size_t i) { added[i] = HashOfEntry(added[i]) | (first_row + rows[i]); });
  } else {
    ForEachRow(count, [=](size_t i) { added[i] = HashOfEntry(added[i]) | (first_row + i); });
  }
  const auto may_be_null = [](const Vector& column) { return column.nulls != nullptr; };
  if (with_nulls || std::ranges::none_of(keys.columns, may_be_null)) return;
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    added[kept] = added[i];
    kept += std::ranges::none_of(keys.columns, [&](const Vector& key) { return key.IsNull(i); });
  }
  entries.resize(before + kept);
}

void SortEntries(IndexEntries& entries) {
  if (entries.size() < kManyHashes) return std::sort(entries.begin(), entries.end());
  hwy::Sorter()(entries.data(), entries.size(), hwy::SortAscending());
}

void EncodeIndexPage(std::span<const uint64_t> entries, ByteWriter& writer) {
  const size_t count = entries.size();
  writer.Write(count);
  const IntegerBuffer buffer(count);
  const uint64_t* in = entries.data();
  int64_t* out = buffer.data();
  ForEachRow(count - 1,
             [=](size_t i) { out[i] = (in[i + 1] >> kEntryRowBits) - (in[i] >> kEntryRowBits); });
  EncodeIntegers({out, count - 1}, writer);
  ForEachRow(count, [=](size_t i) { out[i] = RowOfEntry(in[i]); });
  EncodeIntegers({out, count}, writer);
}

IndexEntries DecodeIndexPage(uint64_t first_hash, size_t file_rows, ByteReader& reader) {
  const size_t count = ReadAtMost(reader, kIndexPageEntries);
  RequireWellFormed(count > 0);
  const IntegerBuffer steps = DecodeIntegers(reader, count - 1);
  const IntegerBuffer rows = DecodeIntegers(reader, count);
  IndexEntries entries(count);
  uint64_t hash = first_hash, last_row = 0;
  for (size_t i = 0; i < count; ++i) {
    if (i > 0) hash += static_cast<uint64_t>(steps[i - 1]) << kEntryRowBits;
    last_row = std::max<uint64_t>(last_row, rows[i]);
    entries[i] = hash | rows[i];
  }
  RequireWellFormed(last_row < file_rows && RowOfEntry(first_hash) == 0);
  return entries;
}

SoughtHashes::SoughtHashes(IndexEntries entries) : hashes_(std::move(entries)) {
  for (uint64_t& hash : hashes_) hash = HashOfEntry(hash);
  hashes_.erase(std::unique(hashes_.begin(), hashes_.end()), hashes_.end());
  if (hashes_.size() < kManyHashes) return;
  filter_.resize(std::bit_ceil(hashes_.size() * kFilterBitsPerHash / 64));
  for (const uint64_t hash : hashes_) {
    const uint64_t bit = hash >> kEntryRowBits & (filter_.size() * 64 - 1);
    filter_[bit / 64] |= uint64_t{1} << bit % 64;
  }
}

KeyIndex::KeyIndex(IndexEntries sorted) {
  if (sorted.empty()) return;
  first_hashes_ = {HashOfEntry(sorted.front())};
  read_page_ = [page = std::make_shared<const IndexEntries>(std::move(sorted))](size_t) {
    return page;
  };
}

// Equal hashes may run on from the page before the one that starts with them.
size_t KeyIndex::FirstPageFor(uint64_t hash) const {
  const size_t next = CountBelow(first_hashes_, hash);
  return next > 0 ? next - 1 : 0;
}

void KeyIndex::Collect(uint64_t least, uint64_t greatest, IndexEntries& found) const {
  for (size_t number = FirstPageFor(HashOfEntry(least));
       number < first_hashes_.size() && first_hashes_[number] <= greatest; ++number) {
    const Page page = read_page_(number);
    found.insert(found.end(), std::ranges::lower_bound(*page, least),
                 std::ranges::upper_bound(*page, greatest));
  }
}

bool KeyIndex::Find(const SoughtHashes& sought, IndexEntries& found, size_t most) const {
  std::span<const uint64_t> rest = sought.hashes();
  for (size_t number = 0; number < first_hashes_.size(); ++number) {
    rest = {std::ranges::lower_bound(rest, first_hashes_[number]), rest.end()};
    if (rest.empty()) break;
    number = std::max(number, FirstPageFor(rest.front()));
    const bool is_last = number + 1 == first_hashes_.size();
    const std::span hashes(
        rest.begin(),
        is_last ? rest.end() : std::ranges::upper_bound(rest, first_hashes_[number + 1]));
    const Page page = read_page_(number);
    if (sought.are_many() && hashes.size() * kEntriesPerSearch > page->size()) {
      FilterPage(*page, hashes, sought, found);
    } else {
      SearchPage(*page, hashes, found);
    }
    if (found.size() > most) return false;
  }
  return true;
}

KeyDefinition::KeyDefinition(const TableShape& shape, const KeyColumns& columns)
    : stored(columns),
      name(columns.with_nulls ? "all" : "not null"),
      with_nulls(columns.with_nulls) {
  for (const FieldId id : columns.fields) {
    types.push_back(inputs.emplace_back(shape.FieldById(id)).type);
    name += fmt::format(" {}", id);
  }
}

IndexEntries DeriveEntries(const ColumnFile& file, const RowSet* deleted,
                           const KeyDefinition& key) {
  IndexEntries entries;
  uint32_t first_row = 0;
  for (const Zone& zone : file.zones()) {
    const Batch inputs = ReadInputs(file, zone, key);
    KeyVectors keys;
    if (deleted == nullptr) {
      keys = ComputeKeys(key, inputs);
    } else {
      const auto mask = AllocateArray<uint8_t>(zone.rows);
      deleted->MaskOut(first_row, {mask.get(), zone.rows});
      const Selection live = Selection::FromMask(mask, zone.rows);
      if (live.size() > 0) keys = ComputeKeys(key, inputs.Select(live));
      keys.rows = keys.rows ? live.Then(*keys.rows) : live;
    }
    if (!keys.columns.empty()) AddEntries(key.types, keys, key.with_nulls, first_row, entries);
    first_row += zone.rows;
  }
  SortEntries(entries);
  return entries;
}

std::shared_ptr<const KeyIndex> IndexOf(const ColumnFile& file, const RowSet* deleted,
                                        const KeyDefinition& key) {
  if (auto stored = key.stored ? file.StoredIndex(*key.stored) : nullptr) return stored;
  try {
    return file.DerivedIndex(key.name, [&] { return DeriveEntries(file, nullptr, key); });
  } catch (const SqlError&) {
    // An expression may fail on a row that was deleted before it was indexed. What leaves such rows
    // out suits only this version of the table, and so is not cached.
    if (deleted == nullptr || !key.compute) throw;
    return std::make_shared<KeyIndex>(DeriveEntries(file, deleted, key));
  }
}

std::vector<Value> KeyOfRow(const ColumnFile& file, uint32_t row, const KeyDefinition& key) {
  const Zone* zone = file.zones().data();
  for (; row >= zone->rows; ++zone) row -= zone->rows;
  const KeyVectors keys =
      ComputeKeys(key, ReadInputs(file, {zone->block, zone->offset + row, 1}, key));
  std::vector<Value> values;
  values.reserve(key.types.size());
  for (const Type& type : key.types) values.push_back(keys.columns[values.size()].ValueAt(type, 0));
  return values;
}

}  // namespace threescore
