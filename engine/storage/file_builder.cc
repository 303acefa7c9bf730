#include "engine/storage/file_builder.h"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "engine/base/cancellation.h"
#include "engine/storage/column_summary.h"
#include "engine/storage/encoding/dictionary.h"
#include "engine/storage/encoding/value_lists.h"
#include "engine/storage/encoding/vector_codec.h"
#include "engine/storage/file_format.h"
#include "engine/storage/index_builder.h"
#include "engine/storage/key_index.h"
#include "engine/storage/partitioning.h"
#include "engine/vector/row_order.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

// A distribution with fewer rows shares its block with the next.
constexpr size_t kLeastBlockRows = 12288;
// Up to both sizes a file is small: it is encoded on one thread, and stores no digests, since its
// reader works them out about as quickly as it would read them.
constexpr size_t kSmallFileRows = 16384;
constexpr size_t kSmallFileBytes = size_t{4} << 20;
// A dictionary that spans the file stays in memory while the file is open.
constexpr size_t kSharedDictionaryEntries = 16384;
constexpr size_t kSharedDictionaryBytes = size_t{1} << 20;
// Codes of one byte are worth having even if no string repeats: joins repeat them.
constexpr size_t kByteCodeEntries = 128;
// A hashed file holds its whole range of sorted keys in each distribution, so only zones that are
// a small part of one let a scan skip much.
constexpr size_t kSortedHashZoneRows = 1024;
// What value lists or a formula must save a row. Less is not worth reading other columns for.
constexpr double kLeastListedBits = 8, kLeastArchivedListedBits = 1;

using Blocks = std::vector<std::vector<StoredZone>>;

// Cuts each distribution into zones of even size, and groups those in blocks.
Blocks PlanBlocks(const TableShape& shape, std::span<const uint32_t> distribution_rows) {
  const bool hashed = shape.distribution == DistributionKind::kHash;
  const size_t most = hashed && !DesignOf(shape).order.empty() ? kSortedHashZoneRows : kBatchRows;
  Blocks blocks;
  size_t block_rows = kMaxBlockRows;
  for (size_t distribution = 0; distribution < distribution_rows.size(); ++distribution) {
    const size_t rows = distribution_rows[distribution];
    const size_t zones = (rows + most - 1) / most;
    for (size_t zone = 0; zone < zones; ++zone) {
      const size_t zone_rows = rows * (zone + 1) / zones - rows * zone / zones;
      const bool ends_at_border =
          zone == 0 && (block_rows >= kLeastBlockRows || block_rows + rows > kMaxBlockRows);
      if (ends_at_border || block_rows + zone_rows > kMaxBlockRows) {
        blocks.emplace_back();
        block_rows = 0;
      }
      blocks.back().push_back({distribution, zone_rows});
      block_rows += zone_rows;
    }
  }
  return blocks;
}

// The row numbers, stably sorted by distribution.
std::shared_ptr<uint32_t> OrderByDistribution(std::span<const StagedRows> parts,
                                              std::span<const uint32_t> distribution_rows,
                                              size_t rows) {
  std::vector<uint32_t> next(distribution_rows.size());
  std::exclusive_scan(distribution_rows.begin(), distribution_rows.end(), next.begin(), 0U);
  auto order = AllocateArray<uint32_t>(rows);
  uint32_t row = 0;
  for (const StagedRows& part : parts) {
    for (size_t distribution = 0; distribution < next.size(); ++distribution) {
      const uint32_t run = part.distribution_rows[distribution];
      std::iota(order.get() + next[distribution], order.get() + next[distribution] + run, row);
      next[distribution] += run;
      row += run;
    }
  }
  return order;
}

// Codes into one sorted dictionary if that is small, and otherwise plain strings.
Vector ShareDictionary(const Type& type, const Vector& strings) {
  const size_t most_entries =
      std::clamp(strings.size / 2, kByteCodeEntries, kSharedDictionaryEntries);
  const auto codes = strings.dictionary != nullptr ? strings : TryDictionary(strings, most_entries);
  if (!codes) return strings;
  Vector sorted = SortDictionary(type, *codes);
  const Vector& entries = *sorted.dictionary;
  const bool small =
      entries.size <= most_entries && entries.MemoryBytes() <= kSharedDictionaryBytes;
  return small ? sorted : Flatten(strings);
}

class FileBuilder {
 public:
  FileBuilder(const TableShape& shape, std::vector<StagedRows> parts,
              std::span<const uint32_t> distribution_rows, Compression compression)
      : shape_(shape),
        compression_(compression),
        distribution_rows_(distribution_rows),
        parts_(std::move(parts)),
        blocks_(PlanBlocks(shape, distribution_rows)),
        columns_(shape.fields.size()) {
    for (const auto& block : blocks_) {
      starts_.push_back({rows_, zones_});
      for (const StoredZone& zone : block) rows_ += zone.rows;
      zones_ += block.size();
    }
    starts_.push_back({rows_, zones_});
    size_t bytes = 0;
    for (const StagedRows& part : parts_) bytes += part.bytes;
    small_ = rows_ <= kSmallFileRows && bytes <= kSmallFileBytes;
    if (shape.distribution == DistributionKind::kHash) {
      order_ = OrderByDistribution(parts_, distribution_rows, rows_);
    }
  }

  BuiltFile Build(WorkerPool* pool) {
    const auto for_each = [&](size_t count, const std::function<void(size_t)>& body) {
      const auto checked = [&](size_t index) {
        RunningCancellation().Check();
        body(index);
      };
      if (pool != nullptr && !small_) return ParallelFor(*pool, count, checked);
      for (size_t index = 0; index < count; ++index) {
        if (!small_) YieldCore();
        checked(index);
      }
    };
    for_each(columns_.size(), [&](size_t column) { GatherColumn(column); });
    if (!DesignOf(shape_).order.empty()) {
      const bool hashed = order_ != nullptr;
      if (!hashed) {
        order_ = AllocateArray<uint32_t>(rows_);
        std::iota(order_.get(), order_.get() + rows_, 0);
      }
      places_.resize(rows_);
      for_each(hashed ? distribution_rows_.size() : 1, [&](size_t index) {
        const auto before = distribution_rows_.first(index);
        SortRun(std::reduce(before.begin(), before.end()),
                hashed ? distribution_rows_[index] : rows_);
      });
    }
    if (!small_ && compression_ != Compression::kLight) {
      FindFormulas();
      const std::vector<std::optional<size_t>> keys = ChooseListKeys();
      for_each(keys.size(), [&](size_t column) {
        const std::optional<size_t> key = keys[column];
        if (key && !columns_[column].formula && !columns_[*key].formula) TryLists(column, *key);
      });
    }
    // Column by column, so that the one being gathered from stays in the processor's cache.
    // The indexes take longest, and so start first.
    indexes_.resize(DerivesIndexes(rows_) ? 0 : shape_.indexes.size());
    for_each(indexes_.size() + columns_.size() * blocks_.size(), [&](size_t task) {
      if (task < indexes_.size()) return EncodeIndex(task);
      task -= indexes_.size();
      EncodeBlock(task / blocks_.size(), task % blocks_.size());
    });
    if (!small_) {
      const Selection sample = DrawSample(rows_, std::min(rows_, kSampleRows));
      for_each(columns_.size(), [&](size_t column) { EncodeDigests(column, sample); });
    }
    return {Assemble(), std::move(places_)};
  }

 private:
  struct Piece {
    Piece() = default;
    explicit Piece(ByteWriter& writer) : bytes(writer.Finish()), chunk(Chunk::Of(bytes)) {}

    std::string bytes;
    Chunk chunk;
  };

  struct Column {
    Vector rows;  // In the order of their arrival.
    std::vector<ZoneBounds> bounds;
    std::mutex totals_mutex;
    ColumnTotals totals;
    std::vector<Piece> blocks;
    std::optional<StoredLists> stored_lists;
    Vector ranks;  // With those, what the blocks hold.
    std::optional<Formula> formula;
    Piece dictionary, lists, zone_map, summary;
  };

  struct BlockStart {
    size_t row, zone;
  };

  void GatherColumn(size_t index) {
    const Type& type = shape_.fields[index].type;
    Column& column = columns_[index];
    column.rows = TakeColumn(shape_, parts_, index);
    if (type.representation() == Representation::kString &&
        (compression_ != Compression::kLight || column.rows.dictionary != nullptr)) {
      column.rows = ShareDictionary(type, column.rows);
    }
    if (column.rows.dictionary != nullptr) {
      ByteWriter writer;
      EncodeDictionary(*column.rows.dictionary, writer, compression_);
      column.dictionary = Piece(writer);
    }
    column.blocks.resize(blocks_.size());
    if (!small_) column.bounds.resize(zones_);
  }

  // Brings that part of `order_` into the table's order.
  void SortRun(size_t first, size_t count) {
    const Selection run({order_, order_.get() + first}, count);
    Batch keys(count);
    std::vector<OrderKey> order;
    for (const auto& [id, descending] : DesignOf(shape_).order) {
      const Field& field = shape_.FieldById(id);
      order.push_back({keys.width(), field.type, descending, !descending});
      keys.AddColumn(Take(columns_[&field - shape_.fields.data()].rows, run));
    }
    const Selection sorted = SortRows(keys, order, SIZE_MAX, [] {
      YieldCore();
      RunningCancellation().Check();
    });
    const std::vector<uint32_t> before(run.rows(), run.rows() + count);
    const uint32_t* rows = sorted.rows();
    for (size_t i = 0; i < count; ++i) {
      order_.get()[first + i] = before[rows[i]];
      places_[first + rows[i]] = first + i;
    }
  }

  Vector BlockOf(const Vector& column, size_t block) const {
    const size_t first = starts_[block].row, count = starts_[block + 1].row - first;
    return order_ == nullptr ? Slice(column, first, count)
                             : Take(column, {{order_, order_.get() + first}, count});
  }

  Vector ResidualsOf(const Formula& formula, const Vector& rows, size_t block) const {
    return formula.Residuals(rows, BlockOf(columns_[formula.left].rows, block),
                             BlockOf(columns_[formula.right].rows, block));
  }

  static double BitsPerRow(const Type& type, const Vector& block) {
    ByteWriter writer;
    EncodeVector(type, block, block.dictionary, writer);
    return 8.0 * writer.bytes().size() / block.size;
  }
  // Going by the first block.
  double BitsPerRow(size_t index, const Vector& column) const {
    return BitsPerRow(shape_.fields[index].type, BlockOf(column, 0));
  }

  double LeastListedBits() const {
    return compression_ == Compression::kArchive ? kLeastArchivedListedBits : kLeastListedBits;
  }

  std::vector<Vector> AllRows() const {
    std::vector<Vector> columns;
    columns.reserve(columns_.size());
    for (const Column& column : columns_) columns.push_back(column.rows);
    return columns;
  }

  void FindFormulas() {
    std::vector<Type> types(columns_.size());
    std::ranges::transform(shape_.fields, types.begin(), &Field::type);
    std::vector<std::optional<double>> plain_bits(columns_.size());
    const auto saved_bits = [&](size_t index, const Formula& formula) {
      const Vector rows = BlockOf(columns_[index].rows, 0);
      if (!plain_bits[index]) plain_bits[index] = BitsPerRow(types[index], rows);
      return *plain_bits[index] -
             BitsPerRow(ResidualType(types[index]), ResidualsOf(formula, rows, 0));
    };
    const Formulas formulas = ChooseFormulas(types, AllRows(), LeastListedBits(), saved_bits);
    for (size_t index = 0; index < columns_.size(); ++index)
      columns_[index].formula = formulas[index];
  }

  std::vector<std::optional<size_t>> ChooseListKeys() const {
    const std::vector<Vector> columns = AllRows();
    return ChooseKeys(columns, LeastListedBits(),
                      [&](size_t index) { return BitsPerRow(index, columns[index]); });
  }

  void TryLists(size_t index, size_t key) {
    Column& column = columns_[index];
    const auto ranked = ValueLists::Rank(column.rows, columns_[key].rows);
    if (!ranked) return;
    ByteWriter writer;
    ranked->lists.Encode(shape_.fields[index].type, compression_, writer);
    const double bits = BitsPerRow(index, ranked->ranks) + 8.0 * writer.bytes().size() / rows_;
    if (BitsPerRow(index, column.rows) - bits < LeastListedBits()) return;
    column.lists = Piece(writer);
    column.stored_lists = {shape_.fields[key].id, ranked->lists.MemoryBytes(), column.lists.chunk};
    column.ranks = ranked->ranks;
  }

  void EncodeBlock(size_t index, size_t block) {
    const Type& type = shape_.fields[index].type;
    Column& column = columns_[index];
    const Vector rows = BlockOf(column.rows, block);
    ByteWriter writer;
    if (column.formula) {
      EncodeVector(ResidualType(type), ResidualsOf(*column.formula, rows, block), nullptr, writer,
                   compression_);
    } else {
      EncodeVector(type, column.stored_lists ? BlockOf(column.ranks, block) : rows,
                   column.rows.dictionary, writer, compression_);
    }
    column.blocks[block] = Piece(writer);
    if (small_) return;

    const auto bounds =
        std::span(column.bounds).subspan(starts_[block].zone, blocks_[block].size());
    for (size_t zone = 0, offset = 0; zone < bounds.size(); offset += blocks_[block][zone++].rows) {
      bounds[zone] = FindBounds(type, Slice(rows, offset, blocks_[block][zone].rows));
    }
    ColumnTotals totals;
    totals.Add(type, rows, bounds);
    const std::lock_guard lock(column.totals_mutex);
    column.totals.Merge(type, totals);
  }

  void EncodeIndex(size_t index) {
    std::vector<Vector> keys;
    for (const FieldId id : shape_.indexes[index].fields) {
      const Vector& rows = columns_[&shape_.FieldById(id) - shape_.fields.data()].rows;
      keys.push_back(order_ == nullptr ? rows : Take(rows, {order_, rows_}));
    }
    indexes_[index] = BuildIndex(shape_, shape_.indexes[index], std::move(keys));
  }

  void EncodeDigests(size_t index, const Selection& sample) {
    const Type& type = shape_.fields[index].type;
    Column& column = columns_[index];
    ByteWriter zone_map, summary;
    EncodeZoneMap(type, MakeZoneMap(type, column.bounds), zone_map);
    EncodeSummary(type, {column.totals, TakeSample(type, column.rows, sample)}, summary);
    column.zone_map = Piece(zone_map);
    column.summary = Piece(summary);
  }

  std::vector<std::string> Assemble() {
    std::vector<std::string> pieces;
    const auto add = [&](Piece& piece) {
      pieces.push_back(std::move(piece.bytes));
      return piece.chunk;
    };
    Footer footer{.blocks = blocks_};
    for (size_t index = 0; index < columns_.size(); ++index) {
      Column& column = columns_[index];
      StoredColumn stored{.field = shape_.fields[index].id, .type = shape_.fields[index].type.id};
      if (column.rows.dictionary != nullptr) {
        stored.dictionary_memory_bytes = column.rows.dictionary->MemoryBytes();
        stored.dictionary = add(column.dictionary);
      }
      stored.lists = column.stored_lists;
      stored.formula = column.formula;
      if (stored.lists) add(column.lists);
      for (Piece& block : column.blocks) stored.blocks.push_back(add(block));
      if (!small_) stored.digests = {add(column.zone_map), add(column.summary)};
      footer.columns.push_back(std::move(stored));
    }
    for (std::optional<BuiltIndex>& index : indexes_) {
      if (!index) continue;
      std::ranges::move(index->pages, std::back_inserter(pieces));
      footer.indexes.push_back(std::move(index->stored));
    }
    pieces.push_back(WriteFooter(footer));
    return pieces;
  }

  const TableShape& shape_;
  const Compression compression_;
  const std::span<const uint32_t> distribution_rows_;
  std::vector<StagedRows> parts_;
  Blocks blocks_;
  std::vector<BlockStart> starts_;  // One more than there are blocks.
  size_t rows_ = 0, zones_ = 0;
  bool small_ = false;
  std::shared_ptr<uint32_t> order_;  // Unset if the rows keep theirs.
  std::vector<uint32_t> places_;
  std::vector<Column> columns_;
  std::vector<std::optional<BuiltIndex>> indexes_;
};

}  // namespace

BuiltFile BuildFile(const TableShape& shape, std::vector<StagedRows> parts, DataFile& file,
                    WorkerPool* pool) {
  const TableDesign& design = DesignOf(shape);
  for (const StagedRows& part : parts) {
    file.rows += part.rows;
    file.staged_bytes += part.bytes;
    if (design.partition_field == 0 || part.rows == 0) continue;
    const size_t column = PartitionColumn(shape);
    Widen(file.partition_keys, shape.fields[column].type, part.columns[column]);
  }
  CHECK(LiesInOnePartition(shape, file.partition_keys));
  const Compression compression = design.CompressionOf(PartitionOf(shape, file));
  BuiltFile built =
      FileBuilder(shape, std::move(parts), file.distribution_rows, compression).Build(pool);
  for (const std::string& piece : built.pieces) file.bytes += piece.size();
  return built;
}

}  // namespace threescore
