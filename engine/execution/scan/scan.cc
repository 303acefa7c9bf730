#include "engine/execution/scan/scan.h"

#include <algorithm>
#include <array>

#include "engine/execution/scan/pruning.h"
#include "engine/execution/scan/scan_filter.h"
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

// At most kBatchRows rows of one block.
struct Range {
  const ColumnFile* file;
  Zone zone;

  bool SameBlock(const Range& other) const {
    return file == other.file && zone.block == other.zone.block;
  }
};

class ScanSource final : public Source {
 public:
  ScanSource(const Plan& plan, NodeContext& context) : scan(*plan.As<Scan>()), context(context) {
    for (const Column& column : plan.output) {
      outputs.push_back(std::ranges::find(scan.columns, column.id, &Column::id) -
                        scan.columns.begin());
    }
    for (size_t place = 0; place < scan.columns.size(); ++place)
      fields.push_back(&FieldOf(scan, place));
  }

  size_t Open() override {
    ZonePruner pruner(scan, context);
    size_t rows = 0;
    for (const auto& data_file : scan.table->files) {
      context.runner.CheckRunning();
      files_.push_back(context.cluster.storage.Open(*data_file));
      for (const Zone& zone : pruner.ZonesToRead(*files_.back())) {
        AddRange({files_.back().get(), zone});
        rows += zone.rows;
      }
    }
    if (division != Division::kAny) {
      std::array<std::vector<Range>, kDistributions> by_distribution;
      for (const Range& range : ranges_) by_distribution[range.zone.distribution].push_back(range);
      ranges_.clear();
      for (const auto& ranges : by_distribution)
        ranges_.insert(ranges_.end(), ranges.begin(), ranges.end());
    }
    for (size_t i = 0; i < ranges_.size(); ++i) {
      if (i == 0 || !SameMorsel(ranges_[i - 1], ranges_[i])) morsel_starts_.push_back(i);
    }
    morsel_starts_.push_back(ranges_.size());
    return std::min(morsel_starts_.size() - 1, rows / kBatchRows);
  }

  std::unique_ptr<Reader> NewReader() override;

  // Empty at the end.
  std::span<const Range> NextMorsel() {
    const size_t index = next_morsel_++;
    if (index + 1 >= morsel_starts_.size()) return {};
    return {&ranges_[morsel_starts_[index]], morsel_starts_[index + 1] - morsel_starts_[index]};
  }

  const Scan& scan;
  NodeContext& context;
  std::vector<size_t> outputs;  // Places in Scan::columns.
  std::vector<const Field*> fields;

 private:
  void AddRange(const Range& range) {
    if (division == Division::kAny && !ranges_.empty() && ranges_.back().SameBlock(range)) {
      Zone& last = ranges_.back().zone;
      if (last.offset + last.rows == range.zone.offset &&
          last.rows + range.zone.rows <= kBatchRows) {
        last.rows += range.zone.rows;
        return;
      }
    }
    ranges_.push_back(range);
  }

  bool SameMorsel(const Range& a, const Range& b) const {
    const bool same_distribution = a.zone.distribution == b.zone.distribution;
    if (division == Division::kWholeDistributions) return same_distribution;
    return a.SameBlock(b) && (division == Division::kAny || same_distribution);
  }

  std::vector<std::shared_ptr<const ColumnFile>> files_;
  std::vector<Range> ranges_;
  std::vector<size_t> morsel_starts_;
  std::atomic<size_t> next_morsel_ = 0;
};

class ScanReader final : public Reader {
 public:
  explicit ScanReader(ScanSource& source)
      : source_(source), filter_(source.scan, source.context), block_(source.fields.size()) {}

  Status Read(Batch& batch, DriverState& driver, const Waker& /*waker*/) override {
    if (!dense_) {
      if (morsel_.empty()) {
        if (std::exchange(in_distribution_, false)) return Status::kEndOfDistribution;
        morsel_ = source_.NextMorsel();
        if (morsel_.empty()) return Status::kEnd;
        driver.distribution = morsel_[0].zone.distribution;
        in_distribution_ = source_.division == Division::kWholeDistributions;
      }
      batch = ReadSparseRanges();
      if (batch.rows() > 0) return Status::kRows;
      if (!dense_) return Status::kNoRows;
    }
    batch = *std::exchange(dense_, std::nullopt);
    return Status::kRows;
  }

 private:
  // Goes on through one block while few rows match. A range where many do is left in `dense_`.
  Batch ReadSparseRanges() {
    if (current_ == nullptr || !current_->SameBlock(morsel_.front()))
      std::ranges::fill(block_, std::nullopt);
    std::shared_ptr<uint32_t> rows;
    size_t count = 0;
    do {
      current_ = &morsel_.front();
      morsel_ = morsel_.subspan(1);
      const Zone zone = current_->zone;
      const std::optional<Selection> kept =
          filter_.Matches(Columns(filter_.inputs(), zone.offset, zone.rows));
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

  Batch Columns(std::span<const size_t> places, size_t offset, size_t rows) {
    std::vector<Vector> columns;
    columns.reserve(places.size());
    for (const size_t place : places) {
      if (!block_[place])
        block_[place] = current_->file->Read(current_->zone.block, *source_.fields[place]);
      columns.push_back(Slice(*block_[place], offset, rows));
    }
    return {rows, std::move(columns)};
  }

  ScanSource& source_;
  ScanFilter filter_;
  std::span<const Range> morsel_;  // What is left of it.
  bool in_distribution_ = false;
  const Range* current_ = nullptr;
  std::optional<Batch> dense_;
  std::vector<std::optional<Vector>>
      block_;  // The current block's columns, read when first needed.
};

std::unique_ptr<Reader> ScanSource::NewReader() { return std::make_unique<ScanReader>(*this); }

}  // namespace

Stream ReadTable(const Plan& plan, NodeContext& context) {
  const Scan& scan = *plan.As<Scan>();
  size_t rows = 0;
  for (const auto& file : scan.table->files) rows += file->rows;
  const bool small = rows <= kSmallTableRows;
  Stream stream(std::make_shared<ScanSource>(plan, context), plan.output, small);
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
