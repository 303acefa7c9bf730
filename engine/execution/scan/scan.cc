#include "engine/execution/scan/scan.h"

#include <algorithm>
#include <array>
#include <deque>

#include "engine/execution/scan/key_search.h"
#include "engine/execution/scan/pruning.h"
#include "engine/execution/scan/scan_filter.h"
#include "engine/execution/scan/scan_hints.h"
#include "engine/storage/consecutive_ids.h"
#include "engine/vector/distribution_hash.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// A table of up to this many rows is read by one thread, ignoring the borders of distributions.
constexpr size_t kSmallTableRows = 2 * kBatchRows;
// Fewer rows than this out of a zone wait for those of the block's next zones, so that what a
// selective filter leaves goes on in fewer, fuller batches.
constexpr size_t kSparseRows = kBatchRows / 8;
// Looking at so many rows that an index has found is quicker than asking the zone maps first.
constexpr size_t kFewCandidates = 4;
// A distribution is large if it has so many times the average number of rows.
constexpr size_t kLargeOverAverage = 2;
// How far a scan of a remote store announces its reads.
constexpr size_t kFilesAhead = 128, kFirstRangesAhead = 256, kMostRangesAhead = 2048;

struct OpenFile {
  std::shared_ptr<const ColumnFile> columns;
  const RowSet* deleted;  // Or null.
  int64_t first_row_id;
  std::vector<uint32_t> block_starts;  // Row numbers. Only if something needs them.
  std::optional<std::vector<uint32_t>>
      candidates;  // In order: the live rows that an index has found.
};

std::vector<uint32_t> BlockStarts(const ColumnFile& file) {
  std::vector<uint32_t> starts;
  uint32_t row = 0;
  for (const Zone& zone : file.zones()) {
    if (zone.block == starts.size()) starts.push_back(row);
    row += zone.rows;
  }
  return starts;
}

// At most kBatchRows rows of one block.
struct Range {
  const OpenFile* file;
  Zone zone;
  std::span<const Zone> parts;  // The zones of the file that it joins.
  int64_t earliest_rank = 0;    // For a TopCutoff.

  uint32_t first_row() const { return file->block_starts[zone.block] + zone.offset; }
  uint64_t DeletedRows() const {
    return file->deleted != nullptr ? file->deleted->CountIn(first_row(), zone.rows) : 0;
  }
  // Both require that the file has candidates.
  std::span<const uint32_t> Candidates() const {
    return {std::ranges::lower_bound(*file->candidates, first_row()),
            std::ranges::lower_bound(*file->candidates, first_row() + zone.rows)};
  }
  Selection CandidateRows() const {
    const std::span<const uint32_t> candidates = Candidates();
    auto rows = AllocateArray<uint32_t>(candidates.size());
    size_t count = 0;
    for (const uint32_t row : candidates) rows.get()[count++] = row - first_row();
    return {std::move(rows), count};
  }
  // Those of the rows `kept`, or of all, that are not deleted.
  Selection LiveRows(const std::optional<Selection>& kept) const {
    Vector live = Vector::Allocate(Layout::kInt8, zone.rows);
    live.bounds = {0, 1};
    file->deleted->MaskOut(first_row(), {live.mutable_values<uint8_t>(), zone.rows});
    return kept ? kept->Then(Selection::WhereTrue(Take(live, *kept))) : Selection::WhereTrue(live);
  }

  bool SameBlock(const Range& other) const {
    return file == other.file && zone.block == other.zone.block;
  }
};

class ScanSource final : public Source {
 public:
  ScanSource(const Plan& plan, uint32_t step, NodeContext& context, const ScanHints& hints,
             bool small)
      : scan(*plan.As<Scan>()),
        step(step),
        context(context),
        hints_(hints),
        cutoff_(hints.cutoff && !small ? &*hints.cutoff : nullptr) {
    for (const Column& column : plan.output) {
      outputs.push_back(PositionIn(scan.columns, column.id));
    }
    for (const FieldId id : scan.fields) fields.push_back(&scan.table->shape.FieldById(id));
  }

  size_t Open() override {
    ZonePruner pruner(scan, hints_, context);
    const KeySearch search(scan, context);
    size_t rows = 0;
    int64_t next_row_id = 0;
    const bool reads_row_ids = std::ranges::count(scan.fields, kRowIdField) > 0;
    const std::vector<uint8_t> wanted = pruner.FilesToRead();
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (is_remote_ && i % kFilesAhead == 0) OpenAhead(wanted, i);
      const auto& data_file = scan.table->files[i];
      const int64_t first_row_id = std::exchange(next_row_id, next_row_id + data_file->rows);
      if (wanted[i] == 0) continue;
      context.runner.CheckRunning();
      OpenFile& file =
          files_.emplace_back(OpenFile{context.cluster.storage.Open(*data_file),
                                       scan.table->DeletedIn(*data_file), first_row_id});
      file.candidates = search.RowsIn(*file.columns, data_file->rows, file.deleted);
      if (file.candidates && file.candidates->empty()) continue;
      if (reads_row_ids || file.deleted != nullptr || file.candidates) {
        file.block_starts = BlockStarts(*file.columns);
      }
      std::vector<int64_t> ranks;
      if (cutoff_ != nullptr) {
        const Field& key = *fields[PositionIn(scan.columns, cutoff_->column())];
        ranks = cutoff_->EarliestRanks(*file.columns, key);
      }
      const bool has_few = file.candidates && file.candidates->size() <= kFewCandidates;
      for (const size_t index : has_few
                                    ? pruner.OwnZones(*file.columns)
                                    : pruner.ZonesToRead(*file.columns, file.deleted != nullptr)) {
        const Zone zone = file.columns->zones()[index];
        const Range range{&file, zone, file.columns->zones().subspan(index, 1),
                          ranks.empty() ? 0 : ranks[index]};
        const size_t count = file.candidates ? range.Candidates().size() : zone.rows;
        if (count > 0) AddRange(range);
        rows += count;
      }
    }
    if (division != Division::kAny) {
      std::array<std::vector<Range>, kDistributions> by_distribution;
      for (const Range& range : ranges_) by_distribution[range.zone.distribution].push_back(range);
      ranges_.clear();
      for (const auto& ranges : by_distribution)
        ranges_.insert(ranges_.end(), ranges.begin(), ranges.end());
    }
    CutMorsels(rows);
    return std::min(morsels_.size(), rows / kBatchRows);
  }

  std::unique_ptr<Reader> NewReader() override;

  // Empty at the end.
  std::span<const Range> NextMorsel() {
    const size_t index = next_morsel_++;
    if (index >= morsels_.size()) return {};
    if (cutoff_ != nullptr && cutoff_->IsTooLate(morsels_[index].earliest_rank)) return {};
    if (is_remote_) PrefetchFrom(index);
    return morsels_[index].ranges;
  }

  const Scan& scan;
  const uint32_t step;
  NodeContext& context;
  std::vector<size_t> outputs;  // Places in Scan::columns.
  std::vector<const Field*> fields;

 private:
  struct Morsel {
    std::span<const Range> ranges;
    int64_t earliest_rank;
    size_t rows;
  };

  void OpenAhead(const std::vector<uint8_t>& wanted, size_t first) const {
    std::vector<const DataFile*> files;
    for (size_t i = first; i < std::min(wanted.size(), first + kFilesAhead); ++i) {
      if (wanted[i] != 0) files.push_back(scan.table->files[i].get());
    }
    const bool prunes = scan.filter != nullptr || !scan.join_filters.empty() ||
                        cutoff_ != nullptr || !hints_.ranges.empty() || !hints_.extremes.empty();
    context.cluster.storage.OpenAhead(files, std::span(fields).first(prunes ? fields.size() : 0));
  }

  // Announces the blocks of this morsel and some later ones: more as the scan goes on, so that one
  // which stops early has not fetched much.
  void PrefetchFrom(size_t morsel) {
    const std::span<const Range> ranges = morsels_[morsel].ranges;
    const size_t start = ranges.data() - ranges_.data();
    const size_t ahead = std::min(kMostRangesAhead, kFirstRangesAhead + 4 * start);
    const size_t end = std::min(ranges_.size(), start + ranges.size() + ahead);
    size_t from = prefetched_end_.load();
    while (from < end && !prefetched_end_.compare_exchange_weak(from, end)) {
    }
    for (size_t i = std::max(from, start); i < end; ++i) {
      if (i > start && ranges_[i].SameBlock(ranges_[i - 1])) continue;
      for (const Field* field : fields)
        ranges_[i].file->columns->Prefetch(ranges_[i].zone.block, *field);
    }
  }

  void CutMorsels(size_t rows) {
    const size_t large =
        std::max(kBatchRows, kLargeOverAverage * rows * context.nodes / kDistributions);
    for (const Range& range : ranges_) {
      if (morsels_.empty() || !SameMorsel(morsels_.back().ranges.back(), range) ||
          (division == Division::kPiecesOfDistributions && morsels_.back().rows > large)) {
        morsels_.push_back({{&range, 1}, range.earliest_rank, range.zone.rows});
        continue;
      }
      Morsel& last = morsels_.back();
      last = {{last.ranges.data(), &range + 1},
              std::min(last.earliest_rank, range.earliest_rank),
              last.rows + range.zone.rows};
    }
    if (cutoff_ == nullptr) {
      // One that started late would be left to run alone.
      if (division == Division::kWholeDistributions) {
        std::ranges::partition(morsels_, [&](const Morsel& morsel) { return morsel.rows > large; });
      }
      return;
    }
    std::ranges::sort(morsels_, {}, [](const Morsel& morsel) {
      return std::pair(morsel.earliest_rank, morsel.ranges.data());
    });
  }

  void AddRange(const Range& range) {
    if (!ranges_.empty() && ranges_.back().SameBlock(range) && SameMorsel(ranges_.back(), range)) {
      Zone& last = ranges_.back().zone;
      if (last.offset + last.rows == range.zone.offset &&
          last.rows + range.zone.rows <= kBatchRows) {
        last.rows += range.zone.rows;
        ranges_.back().parts = {ranges_.back().parts.data(), ranges_.back().parts.size() + 1};
        ranges_.back().earliest_rank = std::min(ranges_.back().earliest_rank, range.earliest_rank);
        return;
      }
    }
    ranges_.push_back(range);
  }

  bool SameMorsel(const Range& a, const Range& b) const {
    const bool same_distribution = a.zone.distribution == b.zone.distribution;
    if (division >= Division::kPiecesOfDistributions) return same_distribution;
    return a.SameBlock(b) && (division == Division::kAny || same_distribution);
  }

  const ScanHints& hints_;
  const TopCutoff* cutoff_;  // Or null.
  std::deque<OpenFile> files_;
  std::vector<Range> ranges_;
  std::vector<Morsel> morsels_;
  std::atomic<size_t> next_morsel_ = 0;
  const bool is_remote_ = context.cluster.storage.is_remote();
  std::atomic<size_t> prefetched_end_ = 0;  // In `ranges_`.
};

class ScanReader final : public Reader {
 public:
  explicit ScanReader(ScanSource& source)
      : source_(source),
        filter_(source.scan, source.context),
        filter_can_fail_(source.scan.filter && CanFail(*source.scan.filter)),
        block_(source.fields.size()) {}
  ~ScanReader() override { ReportProgress(); }

  Status Read(Batch& batch, DriverState& driver, const Waker& /*waker*/) override {
    if (!dense_) {
      if (morsel_.empty()) {
        if (std::exchange(in_distribution_, false)) return Status::kEndOfDistribution;
        ReportProgress();
        morsel_ = source_.NextMorsel();
        if (morsel_.empty()) return Status::kEnd;
        driver.distribution = morsel_[0].zone.distribution;
        in_distribution_ = source_.division >= Division::kPiecesOfDistributions;
      }
      batch = ReadSparseRanges();
      if (batch.rows() > 0) return Status::kRows;
      if (!dense_) return Status::kNoRows;
    }
    batch = *std::exchange(dense_, std::nullopt);
    return Status::kRows;
  }

 private:
  void ReportProgress() {
    // A replicated table lies in no distribution.
    if (source_.scan.table->shape.distribution == DistributionKind::kReplicate) read_.clear();
    if (read_.empty()) return;
    const RunProfile::Clock::time_point now = RunProfile::Clock::now();
    source_.context.profile.AddScanned(source_.step, read_, now - std::exchange(reported_, now));
    read_.clear();
  }

  // Goes on through one block while few rows match. A range where many do is left in `dense_`.
  Batch ReadSparseRanges() {
    if (current_ == nullptr || !current_->SameBlock(morsel_.front()))
      std::ranges::fill(block_, std::nullopt);
    std::shared_ptr<uint32_t> rows;
    size_t count = 0;
    do {
      current_ = &morsel_.front();
      morsel_ = morsel_.subspan(1);
      read_.push_back(current_->parts);
      const Zone zone = current_->zone;
      const std::optional<Selection> kept = Matches(*current_);
      if (!kept || kept->size() >= kSparseRows) {
        dense_ = Columns(source_.outputs, zone.offset, zone.rows);
        if (kept) dense_ = dense_->Select(*kept);
        break;
      }
      if (kept->size() == 0) continue;
      if (!rows) rows = AllocateArray<uint32_t>(kBatchRows);
      ForEachRow(kept->size(), [in = kept->rows(), out = rows.get() + count,
                                offset = zone.offset](size_t i) { out[i] = in[i] + offset; });
      count += kept->size();
    } while (count + kSparseRows <= kBatchRows && !morsel_.empty() &&
             current_->SameBlock(morsel_.front()));
    if (count == 0) return {};
    return Columns(source_.outputs, 0, rows.get()[count - 1] + 1).Select(Selection(rows, count));
  }

  // Nullopt for all rows. A filter is quicker on all rows than on most, so deleted rows are dropped
  // first only if it could fail on them.
  std::optional<Selection> Matches(const Range& range) {
    if (range.file->candidates) {
      return filter_.Matches(Columns(filter_.inputs(), range.zone.offset, range.zone.rows),
                             range.CandidateRows());
    }
    const uint64_t deleted = range.DeletedRows();
    if (deleted == range.zone.rows) return Selection();
    const Batch inputs = Columns(filter_.inputs(), range.zone.offset, range.zone.rows);
    if (deleted > 0 && filter_can_fail_)
      return filter_.Matches(inputs, range.LiveRows(std::nullopt));
    std::optional<Selection> kept = filter_.Matches(inputs, std::nullopt);
    if (deleted == 0 || (kept && kept->size() == 0)) return kept;
    return range.LiveRows(kept);
  }

  Batch Columns(std::span<const size_t> places, size_t offset, size_t rows) {
    std::vector<Vector> columns;
    columns.reserve(places.size());
    for (const size_t place : places) {
      const OpenFile& file = *current_->file;
      const size_t block = current_->zone.block;
      const Field& field = *source_.fields[place];
      if (field.id == kRowIdField) {
        const size_t first = file.block_starts[block] + offset;
        columns.push_back(ConsecutiveIds(file.first_row_id + static_cast<int64_t>(first), rows));
        continue;
      }
      if (!block_[place]) block_[place] = file.columns->Read(block, field);
      columns.push_back(Slice(*block_[place], offset, rows));
    }
    return {rows, std::move(columns)};
  }

  ScanSource& source_;
  ScanFilter filter_;
  bool filter_can_fail_;
  std::span<const Range> morsel_;  // What is left of it.
  bool in_distribution_ = false;
  std::vector<std::span<const Zone>> read_;  // Since `reported_`.
  RunProfile::Clock::time_point reported_ = RunProfile::Clock::now();
  const Range* current_ = nullptr;
  std::optional<Batch> dense_;
  std::vector<std::optional<Vector>>
      block_;  // The current block's columns, read when first needed.
};

std::unique_ptr<Reader> ScanSource::NewReader() { return std::make_unique<ScanReader>(*this); }

}  // namespace

Stream ReadTable(const Plan& plan, uint32_t step, NodeContext& context, const ScanHints& hints) {
  const Scan& scan = *plan.As<Scan>();
  size_t rows = 0;
  for (const auto& file : scan.table->files) rows += file->rows;
  const bool small = rows <= kSmallTableRows;
  Stream stream(std::make_shared<ScanSource>(plan, step, context, hints, small), plan.output,
                small);
  if (small) return stream;

  Stream::HashKeys hash_keys;
  for (const FieldId key : scan.table->shape.hash_keys) {
    std::vector<ColumnId>& columns = hash_keys.emplace_back();
    for (size_t place = 0; place < scan.fields.size(); ++place) {
      if (scan.fields[place] == key) columns.push_back(scan.columns[place].id);
    }
  }
  stream.SetHashKeys(std::move(hash_keys));
  return stream;
}

}  // namespace threescore
