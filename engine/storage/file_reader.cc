#include "engine/storage/file_reader.h"

#include <algorithm>
#include <numeric>

#include "engine/base/positions.h"
#include "engine/storage/consecutive_ids.h"
#include "engine/storage/encoding/checks.h"
#include "engine/storage/encoding/vector_codec.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

// Enough for most footers to come with one read.
constexpr size_t kTailBytes = 16384;
// A decoded vector's buffers are padded, and the cache keeps a record of it.
constexpr size_t kVectorOverheadBytes = 1024;

// About what a remote store sends in the time that a request takes anyway.
constexpr uint64_t kPrefetchBytes = 1 << 20;

// A block, and what its column has after it up to a multiple of kPrefetchBytes.
Chunk WithNextBlocks(const StoredColumn& column, size_t block) {
  const Chunk &first = column.blocks[block], &last = column.blocks.back();
  const uint64_t rounded = ((first.offset + first.bytes) / kPrefetchBytes + 1) * kPrefetchBytes;
  return {.bytes = std::min(rounded, last.offset + last.bytes) - first.offset,
          .offset = first.offset};
}

bool HeldAlike(TypeId stored, TypeId wanted) {
  return stored == wanted || std::ranges::any_of(AllTypes(), [&](const TypeInfo& info) {
           return info.id == stored && info.representation == Type(wanted).representation();
         });
}

}  // namespace

template <typename T>
template <typename Make>
const T& FileReader::Lazy<T>::Get(const Make& make) const {
  if (!ready_.load(std::memory_order_acquire)) {
    const std::lock_guard lock(mutex_);
    if (value_ == nullptr) value_ = std::make_shared<T>(make());
    ready_.store(true, std::memory_order_release);
  }
  return *value_;
}

template <typename Action>
auto FileReader::NamingTheFile(const Action& action) const {
  try {
    return action();
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kDataCorrupted) throw;
    throw SqlError(SqlState::kDataCorrupted, "file \"{}\" is damaged: {}", name_, error.message())
        .Hint("Restore the file from a backup, or load the table again.");
  }
}

template <typename Decode>
auto FileReader::DecodeChunk(const Chunk& chunk, const Decode& decode) const {
  return NamingTheFile([&] {
    const auto buffer = ReadBytes(chunk.offset, chunk.bytes);
    ByteReader reader({buffer.get(), chunk.bytes});
    VerifyChunk(chunk, reader.rest());
    auto decoded = decode(reader);
    RequireWellFormed(reader.rest().empty());
    return decoded;
  });
}

FileReader::FileReader(std::shared_ptr<ReadContext> context, const DataFile& file,
                       std::weak_ptr<Cache::Slot> slot)
    : context_(std::move(context)),
      slot_(std::move(slot)),
      name_(file.name),
      contents_(file.contents),
      rows_(file.rows),
      first_tuple_id_(file.first_tuple_id) {
  Footer footer = NamingTheFile([&] { return ReadFooter(file); });
  for (const std::vector<StoredZone>& block : footer.blocks) {
    uint32_t offset = 0;
    for (const StoredZone& zone : block) {
      zones_.push_back({static_cast<uint32_t>(block_rows_.size()), offset,
                        static_cast<uint32_t>(zone.rows), static_cast<uint8_t>(zone.distribution)});
      offset += zone.rows;
    }
    block_rows_.push_back(offset);
  }
  NamingTheFile([&] { AdoptColumns(std::move(footer.columns)); });
  indexes_ = std::vector<Index>(footer.indexes.size());
  for (size_t i = 0; i < indexes_.size(); ++i) {
    indexes_[i].stored = std::move(footer.indexes[i]);
    indexes_[i].pages = std::make_unique<Cache::Slot[]>(indexes_[i].stored.pages.size());
    for (uint64_t& hash : indexes_[i].stored.first_hashes) hash <<= kEntryRowBits;
  }
}

void FileReader::AdoptColumns(std::vector<StoredColumn> stored) {
  std::vector<size_t> order = FirstPositions(stored.size());
  std::ranges::sort(order, {}, [&](size_t place) { return stored[place].field; });
  columns_ = std::vector<Column>(stored.size());
  std::vector<const Column*> by_place(stored.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    RequireWellFormed(i == 0 || columns_[i - 1].stored.field != stored[order[i]].field);
    columns_[i].stored = std::move(stored[order[i]]);
    columns_[i].blocks = std::make_unique<Cache::Slot[]>(block_rows_.size());
    by_place[order[i]] = &columns_[i];
  }
  for (Column& column : columns_) {
    if (const auto& lists = column.stored.lists) column.sources = {FindStored(lists->key)};
    if (const auto& formula = column.stored.formula)
      column.sources = {by_place[formula->left], by_place[formula->right]};
  }
}

std::shared_ptr<char> FileReader::ReadBytes(uint64_t offset, size_t bytes) const {
  auto buffer = AllocateArray<char>(bytes);
  const size_t read =
      contents_.empty()
          ? context_->store->Read(name_, offset, {buffer.get(), bytes})
          : contents_.copy(buffer.get(), bytes, std::min<uint64_t>(offset, contents_.size()));
  if (read < bytes) throw SqlError(SqlState::kDataCorrupted, "it is cut short");
  return buffer;
}

Footer FileReader::ReadFooter(const DataFile& file) const {
  size_t tail_bytes = std::min<size_t>(file.bytes, kTailBytes);
  auto tail = ReadBytes(file.bytes - tail_bytes, tail_bytes);
  const uint64_t footer_bytes = FooterBytes({tail.get(), tail_bytes});
  RequireWellFormed(footer_bytes <= file.bytes);
  if (footer_bytes > tail_bytes) {
    tail_bytes = footer_bytes;
    tail = ReadBytes(file.bytes - tail_bytes, tail_bytes);
  }
  return ParseFooter({tail.get() + tail_bytes - footer_bytes, footer_bytes}, file);
}

const FileReader::Column* FileReader::FindStored(FieldId field) const {
  const auto column = std::ranges::lower_bound(
      columns_, field, {}, [](const Column& each) { return each.stored.field; });
  return column != columns_.end() && column->stored.field == field ? &*column : nullptr;
}

const FileReader::Column* FileReader::FindColumn(const Field& field) const {
  const Column* column = FindStored(field.id);
  if (column == nullptr) return nullptr;
  if (!HeldAlike(column->stored.type, field.type.id)) {
    throw SqlError(SqlState::kDataCorrupted, "file \"{}\" holds another type for column \"{}\"",
                   name_, field.name);
  }
  return column;
}

Vector FileReader::Read(size_t block, const Field& field) const {
  CHECK(block < block_rows_.size());
  const Column* column = FindColumn(field);
  if (column == nullptr && field.id == kTupleIdField) {
    const auto earlier = std::span(block_rows_).first(block);
    return ConsecutiveIds(std::reduce(earlier.begin(), earlier.end(), first_tuple_id_),
                          block_rows_[block]);
  }
  if (column == nullptr)
    return Expand(Vector::Constant(field.type, field.absent, block_rows_[block]));
  return CachedBlock(*column, block, field.type);
}

Vector FileReader::CachedBlock(const Column& column, size_t block, const Type& type) const {
  Cache::Slot& slot = column.blocks[block];
  if (const auto cached = context_->cache.Get<Vector>(slot)) return *cached;

  if (const auto own_slot = slot_.lock()) context_->cache.Touch(*own_slot);
  Vector rows = DecodeBlock(column, block, type);
  size_t bytes = rows.MemoryBytes() + kVectorOverheadBytes;
  if (rows.dictionary != nullptr && !column.stored.dictionary) {
    bytes += rows.dictionary->MemoryBytes();
  }
  context_->cache.Put(slot, std::make_shared<Vector>(rows), bytes, Cache::Admission::kOnProbation);
  return rows;
}

void FileReader::PrefetchFooter(const DataFile& file, FileStore& store) {
  const size_t bytes = file.bytes <= kPrefetchBytes ? file.bytes : 4 * kTailBytes;
  if (file.contents.empty()) store.Prefetch(file.name, file.bytes - bytes, bytes);
}

void FileReader::PrefetchChunk(const Chunk& chunk) const {
  if (contents_.empty()) context_->store->Prefetch(name_, chunk.offset, chunk.bytes);
}

void FileReader::Prefetch(size_t block, const Field& field) const {
  if (const Column* column = FindColumn(field)) PrefetchBlock(*column, block);
}

void FileReader::PrefetchBlock(const Column& column, size_t block) const {
  if (context_->cache.Get<Vector>(column.blocks[block]) != nullptr) return;
  const StoredColumn& stored = column.stored;
  if (stored.dictionary && !column.dictionary.ready()) PrefetchChunk(*stored.dictionary);
  PrefetchChunk(WithNextBlocks(stored, block));
  if (stored.lists && !column.lists.ready()) PrefetchChunk(stored.lists->chunk);
  for (const Column* source : column.sources) PrefetchBlock(*source, block);
}

void FileReader::PrefetchDigests(const Field& field) const {
  const Column* column = FindColumn(field);
  if (column == nullptr || column->zone_map.ready()) return;
  if (const std::optional<DigestChunks>& digests = column->stored.digests) {
    return PrefetchChunk({.bytes = digests->zone_map.bytes + digests->summary.bytes,
                          .offset = digests->zone_map.offset});
  }
  for (size_t block = 0; block < block_rows_.size(); ++block) Prefetch(block, field);
}

Vector FileReader::DecodeBlock(const Column& column, size_t block, const Type& type) const {
  SharedDictionary shared;
  if (const auto& chunk = column.stored.dictionary) {
    shared = column.dictionary.Get([&] {
      const auto decode = [&](ByteReader& reader) { return DecodeDictionary(rows_, reader); };
      return context_->dictionaries.Share(chunk->checksum, DecodeChunk(*chunk, decode));
    });
  }
  // The table may have dropped such a column, so it is read as the file has it.
  const auto source = [&](size_t index) {
    return CachedBlock(*column.sources[index], block, column.sources[index]->stored.type);
  };
  const std::optional<Formula>& formula = column.stored.formula;
  Vector rows = DecodeChunk(column.stored.blocks[block], [&](ByteReader& reader) {
    return DecodeVector(formula ? ResidualType(type) : type, block_rows_[block], shared, reader);
  });
  if (formula) {
    const Vector lefts = source(0), rights = source(1);
    return NamingTheFile([&] { return formula->ValuesOf(rows, lefts, rights); });
  }
  const std::optional<StoredLists>& stored = column.stored.lists;
  if (!stored) return rows;
  const ValueLists& lists = column.lists.Get([&] {
    return DecodeChunk(stored->chunk, [&](ByteReader& reader) {
      return ValueLists::Decode(type, shared, reader);
    });
  });
  const Vector keys = source(0);
  return NamingTheFile([&] { return lists.ValuesOf(rows, keys); });
}

std::shared_ptr<const KeyIndex> FileReader::StoredIndex(const KeyColumns& key) const {
  for (const Index& index : indexes_) {
    if (!index.stored.key.SameAs(key)) continue;
    const KeyIndex& found = index.index.Get([&] {
      return KeyIndex(index.stored.first_hashes,
                      [this, &index](size_t page) { return ReadPage(index, page); });
    });
    return {std::shared_ptr<void>(), &found};
  }
  return nullptr;
}

KeyIndex::Page FileReader::ReadPage(const Index& index, size_t page) const {
  Cache::Slot& slot = index.pages[page];
  if (auto cached = context_->cache.Get<IndexEntries>(slot)) return cached;
  if (const auto own_slot = slot_.lock()) context_->cache.Touch(*own_slot);
  auto entries = std::make_shared<const IndexEntries>(
      DecodeChunk(index.stored.pages[page], [&](ByteReader& reader) {
        return DecodeIndexPage(index.stored.first_hashes[page], rows_, reader);
      }));
  context_->cache.Put(slot, entries, entries->size() * sizeof(uint64_t) + kVectorOverheadBytes,
                      Cache::Admission::kOnProbation);
  return entries;
}

std::shared_ptr<const KeyIndex> FileReader::DerivedIndex(
    const std::string& name, const std::function<std::vector<uint64_t>()>& make) const {
  std::unique_lock lock(derived_mutex_);
  Cache::Slot& slot = derived_indexes_[name];
  lock.unlock();
  if (auto cached = context_->cache.Get<KeyIndex>(slot)) return cached;
  IndexEntries entries = make();
  entries.shrink_to_fit();
  const size_t bytes = entries.size() * sizeof(uint64_t) + kVectorOverheadBytes;
  auto index = std::make_shared<const KeyIndex>(std::move(entries));
  context_->cache.Put(slot, index, bytes, Cache::Admission::kSettled);
  return index;
}

std::vector<ZoneBounds> FileReader::FindZoneBounds(const Field& field) const {
  std::vector<ZoneBounds> bounds;
  Vector block;
  for (const Zone& zone : zones_) {
    if (zone.offset == 0) block = Flatten(Read(zone.block, field));
    bounds.push_back(FindBounds(field.type, Slice(block, zone.offset, zone.rows)));
  }
  return bounds;
}

const ZoneMap& FileReader::zone_map(const Field& field) const {
  const auto work_out = [&] { return MakeZoneMap(field.type, FindZoneBounds(field)); };
  const Column* column = FindColumn(field);
  if (column == nullptr) {
    // Not by its id, which is given again if the column is rolled back.
    ByteWriter key;
    key.Write(field.type);
    key.Write(field.absent);
    key.Write(field.id == kTupleIdField);
    const std::lock_guard lock(absent_mutex_);
    if (!absent_zone_maps_.contains(key.bytes()))
      absent_zone_maps_.emplace(key.bytes(), work_out());
    return absent_zone_maps_.at(key.bytes());
  }
  return column->zone_map.Get([&] {
    if (!column->stored.digests) return work_out();
    return DecodeChunk(column->stored.digests->zone_map, [&](ByteReader& reader) {
      return DecodeZoneMap(field.type, zones_, reader);
    });
  });
}

ColumnSummary FileReader::Summarize(const Field& field, const Selection& sampled) const {
  const Column* column = FindColumn(field);
  if (column == nullptr && field.absent.is_null()) {
    return {{.nulls = rows_}, Vector::Constant(field.type, {}, sampled.size())};
  }
  if (column != nullptr && column->stored.digests) {
    return DecodeChunk(column->stored.digests->summary, [&](ByteReader& reader) {
      ColumnSummary summary = DecodeSummary(field.type, reader);
      RequireWellFormed(summary.sample.size >= sampled.size() && summary.totals.nulls <= rows_);
      summary.sample = Slice(summary.sample, 0, sampled.size());
      return summary;
    });
  }
  std::vector<Vector> blocks;
  blocks.reserve(block_rows_.size());
  for (size_t block = 0; block < block_rows_.size(); ++block) blocks.push_back(Read(block, field));
  const Vector rows = Concatenate(field.type, blocks);
  const ZoneBounds bounds = FindBounds(field.type, Flatten(rows));
  ColumnSummary summary{.sample = TakeSample(field.type, rows, sampled)};
  summary.totals.Add(field.type, rows, {&bounds, 1});
  return summary;
}

size_t FileReader::MemoryBytes() const {
  constexpr size_t kBytesPerZone = 32;  // In a zone map: strings take more, and integers less.
  size_t bytes = sizeof *this + contents_.size() + zones_.size() * sizeof(Zone);
  for (const Column& column : columns_) {
    bytes += sizeof column + kVectorOverheadBytes + column.stored.dictionary_memory_bytes +
             block_rows_.size() * (sizeof(Chunk) + sizeof(Cache::Slot)) +
             zones_.size() * kBytesPerZone;
    if (column.stored.lists) bytes += column.stored.lists->memory_bytes;
  }
  for (const Index& index : indexes_) {
    bytes +=
        index.stored.pages.size() * (sizeof(Chunk) + sizeof(Cache::Slot) + 2 * sizeof(uint64_t));
  }
  return bytes;
}

}  // namespace threescore
