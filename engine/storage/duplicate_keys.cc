#include "engine/storage/duplicate_keys.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <map>

namespace threescore {
namespace {

// The hashes are cut into ranges with about this many new entries, which stay in the cache.
constexpr size_t kRangeEntries = 65536;
// Of a range's duplicates, the earliest among this many is reported.
constexpr size_t kComparedDuplicates = 256;

struct IndexedFile {
  bool IsLive(uint64_t entry) const {
    return deleted == nullptr || deleted->CountIn(RowOfEntry(entry), 1) == 0;
  }

  std::shared_ptr<const ColumnFile> columns;
  const RowSet* deleted = nullptr;
  std::shared_ptr<const KeyIndex> index;
  std::optional<MemoryReservation> memory;
};

struct Repeat {
  std::pair<size_t, uint32_t> place;  // The file and row of the second occurrence.
  DuplicateKey duplicate;
};

class DuplicateFinder {
 public:
  DuplicateFinder(const DuplicateSearch& search, MemoryAccount& memory)
      : search_(search),
        memory_(memory),
        first_new_(search.old_files.size()),
        files_(first_new_ + search.new_files.size()) {}

  size_t files() const { return files_.size(); }

  void Open(size_t place, Storage& storage) {
    const DataFile& data =
        *(place < first_new_ ? search_.old_files[place] : search_.new_files[place - first_new_]);
    IndexedFile& file = files_[place];
    file.columns = storage.Open(data);
    file.deleted = search_.table.DeletedIn(data);
    // The cache may give up an index that is worked out, and this search still holds it.
    if (!search_.key.stored || file.columns->StoredIndex(*search_.key.stored) == nullptr) {
      file.memory.emplace(memory_).Resize(data.rows * sizeof(uint64_t));
    }
    file.index = IndexOf(*file.columns, file.deleted, search_.key);
  }

  std::optional<DuplicateKey> Search(uint64_t least, uint64_t greatest) const {
    std::optional<Repeat> first;
    size_t compared = 0;
    const SoughtHashes suspects = Suspects(least, greatest);
    for (const uint64_t hash : suspects.hashes()) {
      std::optional<Repeat> repeat = FirstRepeat(hash);
      if (!repeat) continue;
      if (!first || repeat->place < first->place) first = std::move(repeat);
      if (++compared == kComparedDuplicates) break;
    }
    if (!first) return std::nullopt;
    return first->duplicate;
  }

 private:
  // The hashes that a new live row shares with another.
  SoughtHashes Suspects(uint64_t least, uint64_t greatest) const {
    MemoryReservation reservation(memory_);
    IndexEntries fresh, suspects;
    for (const IndexedFile& file : std::span(files_).subspan(first_new_)) {
      const auto before = std::ssize(fresh);
      file.index->Collect(least, greatest, fresh);
      reservation.Resize(fresh.capacity() * sizeof(uint64_t));
      if (file.deleted == nullptr) continue;
      const auto is_dead = [&](uint64_t entry) { return !file.IsLive(entry); };
      fresh.erase(std::remove_if(fresh.begin() + before, fresh.end(), is_dead), fresh.end());
    }
    if (files_.size() > first_new_ + 1) SortEntries(fresh);
    for (size_t i = 1; i < fresh.size(); ++i) {
      const uint64_t hash = HashOfEntry(fresh[i]);
      if (hash != HashOfEntry(fresh[i - 1])) continue;
      if (suspects.empty() || suspects.back() != hash) suspects.push_back(hash);
    }
    if (first_new_ > 0) {
      const SoughtHashes sought(std::move(fresh));
      IndexEntries found;
      for (const IndexedFile& file : std::span(files_).first(first_new_)) {
        found.clear();
        file.index->Find(sought, found);
        std::ranges::copy_if(found, std::back_inserter(suspects),
                             [&](uint64_t entry) { return file.IsLive(entry); });
      }
      SortEntries(suspects);
    }
    return SoughtHashes(std::move(suspects));
  }

  std::optional<Repeat> FirstRepeat(uint64_t hash) const {
    std::map<std::string, bool> is_new;  // By sort key.
    for (size_t place = 0; place < files_.size(); ++place) {
      const IndexedFile& file = files_[place];
      IndexEntries entries;
      file.index->Collect(hash, hash | kEntryRowMask, entries);
      for (const uint64_t entry : entries) {
        if (!file.IsLive(entry)) continue;
        std::vector<Value> key = KeyOfRow(*file.columns, RowOfEntry(entry), search_.key);
        std::string bytes;
        for (size_t i = 0; i < key.size(); ++i) AppendSortKey(search_.key.types[i], key[i], bytes);
        const auto [earlier, is_first] = is_new.emplace(std::move(bytes), place >= first_new_);
        if (is_first || place < first_new_) continue;
        return Repeat{{place, RowOfEntry(entry)}, {std::move(key), earlier->second}};
      }
    }
    return std::nullopt;
  }

  const DuplicateSearch& search_;
  MemoryAccount& memory_;
  const size_t first_new_;
  std::vector<IndexedFile> files_;  // The old ones, then the new.
};

}  // namespace

std::optional<DuplicateKey> FindDuplicate(const DuplicateSearch& search, Storage& storage,
                                          WorkerPool& pool, MemoryAccount& memory,
                                          const Cancellation& cancellation) {
  uint64_t new_rows = 0;
  for (const auto& file : search.new_files) new_rows += file->rows;
  if (new_rows == 0) return std::nullopt;
  const size_t ranges = std::bit_ceil(new_rows / kRangeEntries + 1);
  const auto for_each = [&](size_t count, const std::function<void(size_t)>& body) {
    const auto checked = [&](size_t index) {
      cancellation.Check();
      body(index);
    };
    if (ranges > 1) return ParallelFor(pool, count, checked);
    for (size_t index = 0; index < count; ++index) checked(index);
  };

  DuplicateFinder finder(search, memory);
  for_each(finder.files(), [&](size_t place) { finder.Open(place, storage); });
  std::vector<std::optional<DuplicateKey>> found(ranges);
  std::atomic<size_t> last_needed = ranges;
  const uint64_t width_less_one = UINT64_MAX / ranges;
  for_each(ranges, [&](size_t range) {
    if (range > last_needed) return;
    const uint64_t least = range * (width_less_one + 1);
    found[range] = finder.Search(least, least + width_less_one);
    if (found[range]) last_needed = range;
  });
  const auto first = std::ranges::find_if(found, [](const auto& key) { return key.has_value(); });
  return first != found.end() ? *first : std::nullopt;
}

}  // namespace threescore
