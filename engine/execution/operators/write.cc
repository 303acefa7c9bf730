#include "engine/execution/operators/write.h"

#include <algorithm>
#include <map>

#include "engine/base/serial.h"
#include "engine/execution/row_buffer.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

// Up to this many rows, all drivers' rows go into one file.
constexpr size_t kSmallWriteRows = 262144;

// Sorts row ids into a set for each file.
class DeletedRows {
 public:
  void Add(const Vector& row_ids, std::span<const int64_t> first_ids) {
    const Vector wide = ConvertWidth(Expand(row_ids), Layout::kInt64);
    const int64_t* ids = wide.values<int64_t>();
    rows_.resize(wide.size);
    for (size_t i = 0; i < wide.size;) {
      if (wide.IsNull(i)) {
        ++i;
        continue;
      }
      const auto next = std::ranges::upper_bound(first_ids, ids[i]);
      CHECK(next != first_ids.begin() && next != first_ids.end());
      const int64_t first = next[-1], end = *next;
      size_t run = 0;
      for (; i < wide.size && ids[i] >= first && ids[i] < end && !wide.IsNull(i); ++i) {
        rows_[run++] = static_cast<uint32_t>(ids[i] - first);
      }
      by_file_[next - first_ids.begin() - 1].Add(std::span(rows_).first(run));
      count_ += run;
    }
  }

  void MoveInto(WriteReport& report, const FileList& files) {
    for (auto& [file, rows] : by_file_) {
      report.deleted.push_back({files[file]->name, std::move(rows).Finish()});
    }
    report.deletions += count_;
  }

 private:
  std::map<size_t, RowSet::Builder> by_file_;
  std::vector<uint32_t> rows_;
  uint64_t count_ = 0;
};

class WriteSink final : public Sink {
 public:
  WriteSink(const Write& write, const Stream& input, NodeContext& context)
      : write_(write),

        context_(context),
        sources_(input.PositionsOf(write.sources)),
        writers_(context.threads()),
        deleted_(context.threads()) {
    if (write.inserted) inserted_position_ = input.PositionOf(*write.inserted);
    if (!write.deleted) return;
    deleted_position_ = input.PositionOf(*write.deleted);
    first_row_ids_ = write.table->FirstRowIds();
  }

  void Consume(Batch batch, size_t driver, const DriverState& /*state*/) override {
    input_rows_ += batch.rows();
    if (write_.deleted) deleted_[driver].Add(batch.column(deleted_position_), first_row_ids_);
    if (write_.deleted && !write_.inserted && sources_.empty()) return;
    if (write_.inserted)
      batch = batch.Select(Selection::WhereTrue(batch.column(inserted_position_)));
    if (batch.rows() == 0) return;
    if (!writers_[driver])
      writers_[driver] = context_.cluster.storage.NewWriter(write_.table, context_.memory, nullptr,
                                                            &context_.statement.cancellation);
    writers_[driver]->Append(batch.Project(sources_));
    rows_ += batch.rows();
  }

  // Returns how many writers are to Finish.
  size_t EndInput() {
    std::erase(writers_, nullptr);
    for (; rows_ <= kSmallWriteRows && writers_.size() > 1; writers_.pop_back()) {
      writers_.front()->Absorb(*writers_.back());
    }
    files_.resize(writers_.size());
    return writers_.size();
  }

  void Finish(size_t writer) { files_[writer] = writers_[writer]->Finish(); }

  Batch Report() {
    WriteReport report{.rows = input_rows_};
    for (const FileList& files : files_) {
      for (const auto& file : files) report.files.push_back(*file);
    }
    for (DeletedRows& rows : deleted_) rows.MoveInto(report, write_.table->files);
    ByteWriter writer;
    writer.Write(report);
    return {1, {Vector::Constant(write_.column.type, Value(writer.Finish()), 1)}};
  }

 private:
  const Write& write_;

  NodeContext& context_;
  std::vector<size_t> sources_;
  size_t deleted_position_ = 0, inserted_position_ = 0;
  std::vector<int64_t> first_row_ids_;
  std::vector<std::unique_ptr<TableWriter>> writers_;  // By driver.
  std::vector<DeletedRows> deleted_;                   // The same.
  std::atomic<size_t> input_rows_ = 0, rows_ = 0;
  std::vector<FileList> files_;
};

}  // namespace

Stream AddWrite(const Write& write, Stream stream, NodeContext& context, Fragment& fragment) {
  const auto sink = std::make_shared<WriteSink>(write, stream, context);
  std::move(stream).DrainInto(sink, fragment);
  fragment.push_back(MakeLoopStage([sink] { return sink->EndInput(); },
                                   [sink](size_t writer) { sink->Finish(writer); }));
  return {MakeBatchSource([sink] { return std::vector{sink->Report()}; }), {write.column}, true};
}

}  // namespace threescore
