#include "engine/storage/table_writer.h"

#include <algorithm>
#include <exception>
#include <optional>
#include <utility>

#include "engine/storage/file_builder.h"
#include "engine/storage/new_file.h"

namespace threescore {
namespace {

class FileWriter final : public TableWriter {
 public:
  FileWriter(FileStore& store, RoundRobinDealer& dealer, std::shared_ptr<const TableVersion> table,
             size_t inline_bytes, MemoryAccount& memory, WorkerPool* pool)
      : store_(store),
        dealer_(dealer),
        table_(std::move(table)),
        pool_(pool),
        file_bytes_(FileStagedBytes(memory)),
        inline_bytes_(inline_bytes),
        staged_memory_(memory),
        storing_memory_(memory) {}

  ~FileWriter() override {
    storing_.reset();
    for (const auto& file : files_) {
      try {
        dealer_.TakeBack(file->name);
        if (file->contents.empty()) store_.Remove(file->name);
      } catch (...) {  // NOLINT(bugprone-empty-catch): the next start removes what is left over.
      }
    }
  }

  void Append(const Batch& batch) override { Append(StageRows(table_->shape, batch)); }

  void Append(StagedRows rows) override {
    if (rows.rows == 0) return;
    try {
      staged_memory_.Grow(kChargePerStagedByte * rows.bytes);
    } catch (const SqlError&) {
      // Others took the memory: make do with a smaller file.
      Flush();
      AwaitStored();
      staged_memory_.Grow(kChargePerStagedByte * rows.bytes);
    }
    staged_rows_ += rows.rows;
    staged_.push_back(std::move(rows));
    if (staged_rows_ >= kFileRows || staged_memory_.bytes() >= kChargePerStagedByte * file_bytes_)
      Flush();
  }

  void Absorb(TableWriter& other_writer) override {
    auto& other = static_cast<FileWriter&>(other_writer);
    other.AwaitStored();
    files_.insert(files_.end(), other.files_.begin(), other.files_.end());
    other.files_.clear();
    other.staged_rows_ = 0;
    other.staged_memory_.Resize(0);
    for (StagedRows& rows : std::exchange(other.staged_, {})) Append(std::move(rows));
  }

  FileList Finish() override {
    Flush();
    AwaitStored();
    return std::exchange(files_, {});
  }

 private:
  std::vector<uint32_t> CountDistributions(const std::string& file) const {
    const DistributionKind kind = table_->shape.distribution;
    if (kind == DistributionKind::kRoundRobin) return dealer_.Deal(*table_, file, staged_rows_);
    std::vector<uint32_t> counts(kDistributions);
    if (kind == DistributionKind::kReplicate) counts[0] = staged_rows_;
    for (const StagedRows& part : staged_) {
      std::ranges::transform(part.distribution_rows, counts, counts.begin(), std::plus());
    }
    return counts;
  }

  void Flush() {
    if (staged_.empty()) return;
    const auto file = std::make_shared<DataFile>();
    file->name = NewFileName(table_->shape.oid);
    files_.push_back(file);
    file->rows = staged_rows_;
    file->staged_bytes = staged_memory_.bytes() / kChargePerStagedByte;
    file->distribution_rows = CountDistributions(file->name);
    auto pieces =
        BuildFile(table_->shape, std::exchange(staged_, {}), file->distribution_rows, pool_);
    for (const std::string& piece : pieces) file->bytes += piece.size();
    staged_rows_ = 0;
    const bool is_inline = files_.size() == 1 && HoldInline(pieces, *table_, inline_bytes_, *file);
    if (!is_inline && pool_ == nullptr) store_.Write(file->name, pieces);
    staged_memory_.Resize(0);
    if (!is_inline && pool_ != nullptr) StoreInBackground(*file, std::move(pieces));
  }

  // So that the load goes on while the disk syncs.
  void StoreInBackground(const DataFile& file, std::vector<std::string> pieces) {
    AwaitStored();
    storing_memory_.Resize(file.bytes);
    storing_.emplace(*pool_).Submit([this, name = file.name, pieces = std::move(pieces)] {
      try {
        store_.Write(name, pieces);
      } catch (...) {
        store_error_ = std::current_exception();
      }
    });
  }

  void AwaitStored() {
    storing_.reset();
    storing_memory_.Resize(0);
    if (store_error_) std::rethrow_exception(store_error_);
  }

  FileStore& store_;
  RoundRobinDealer& dealer_;
  const std::shared_ptr<const TableVersion> table_;
  WorkerPool* const pool_;
  const size_t file_bytes_, inline_bytes_;

  std::vector<StagedRows> staged_;
  size_t staged_rows_ = 0;
  MemoryReservation staged_memory_;

  FileList files_;  // Written, or begun.
  std::optional<JobGroup> storing_;
  MemoryReservation storing_memory_;
  std::exception_ptr store_error_;
};

}  // namespace

std::unique_ptr<TableWriter> MakeTableWriter(FileStore& store, RoundRobinDealer& dealer,
                                             std::shared_ptr<const TableVersion> table,
                                             size_t inline_bytes, MemoryAccount& memory,
                                             WorkerPool* pool) {
  return std::make_unique<FileWriter>(store, dealer, std::move(table), inline_bytes, memory, pool);
}

}  // namespace threescore
