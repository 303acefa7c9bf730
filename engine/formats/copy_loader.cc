// The feeding thread cuts the stream into chunks of whole records, jobs parse them, and the feeding
// thread hands their rows to one writer in the order of the stream. So rows keep their order, and
// the first error in that order is the one that is reported.
#include "engine/formats/copy_loader.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <exception>

#include "engine/formats/binary_format.h"
#include "engine/formats/chunk_parser.h"
#include "engine/formats/line_format.h"

namespace threescore {
namespace {

constexpr size_t kMaxRecordBytes = size_t{1} << 30;
// A long record is held as it came, unescaped, and as a value.
constexpr size_t kCopiesOfLongRecord = 3;
constexpr size_t kMemoryLimitPerQueuedByte = 32;

}  // namespace

class CopyLoader::State {
 public:
  State(const LoadContext& context, std::shared_ptr<const TableVersion> table, CopyOptions options,
        FormatSettings settings, RowRules rules)
      : context_(context),
        table_(std::move(table)),
        options_(std::move(options)),
        settings_(std::move(settings)),
        rules_(std::move(rules)),
        format_(options_.format == CopyFormat::kBinary ? MakeBinaryFormat(options_)
                                                       : MakeLineFormat(options_, settings_)),
        writer_(context.storage.NewWriter(table_, context.memory, &context.pool)),
        queue_limit_bytes_(std::min((2 * context.pool.threads() + 2) * kChunkBytes,
                                    context.memory.limit_bytes() / kMemoryLimitPerQueuedByte)),
        long_record_memory_(context.memory),
        jobs_(context.pool) {
    Reallocate({});
    gathered_.first = true;
  }

  ~State() { abandoned_ = true; }

  void Write(std::string_view bytes) {
    while (!bytes.empty() && !ended_) {
      context_.cancellation.Check();
      const size_t copied =
          bytes.copy(gathered_.bytes.get() + gathered_.size, cut_at_ - gathered_.size);
      bytes.remove_prefix(copied);
      gathered_.size += copied;
      if (gathered_.size == cut_at_) CutChunk();
    }
  }

  LoadResult Finish() {
    if (!ended_) {
      format_->Cut(gathered(), true);
      jobs_.SubmitQuietly(Enqueue(std::move(gathered_)));
    }
    while (!queue_.empty()) ConsumeOldest();
    context_.cancellation.Check();
    return {writer_->Finish(), rows_};
  }

 private:
  struct Job {
    Job(size_t bytes, MemoryAccount& account) : input_bytes(bytes), memory(account) {}

    const size_t input_bytes;
    MemoryReservation memory;
    ParsedChunk parsed;
    std::exception_ptr error;
    std::atomic<bool> done = false;
  };

  std::string_view gathered() const { return {gathered_.bytes.get(), gathered_.size}; }

  // Starts a new buffer with `kept`, and room for another chunk.
  void Reallocate(std::string_view kept) {
    cut_at_ = kept.size() + kChunkBytes;
    capacity_ = cut_at_ + kept.size();
    if (kept.size() > kChunkBytes) {
      long_record_memory_.Resize(
          std::max(long_record_memory_.bytes(), kCopiesOfLongRecord * capacity_));
    }
    auto bytes = AllocateArray<char>(capacity_);
    gathered_.size = kept.copy(bytes.get(), kept.size());
    gathered_.bytes = std::move(bytes);
  }

  void CutChunk() {
    const size_t whole = format_->Cut(gathered(), false);
    if (whole == 0) return WaitForLongRecord();
    InputChunk chunk = gathered_;
    chunk.size = whole;
    Reallocate(gathered().substr(whole));
    gathered_.first = false;
    jobs_.Submit(Enqueue(std::move(chunk)));
    while (!queue_.empty() &&
           (queued_bytes_ > queue_limit_bytes_ || queue_.front().done || rules_.is_volatile())) {
      ConsumeOldest();
    }
  }

  void WaitForLongRecord() {
    // An earlier error, or the end marker, comes first.
    while (!queue_.empty()) ConsumeOldest();
    if (ended_) return;
    if (gathered_.size >= kMaxRecordBytes) {
      Throw(SqlError(SqlState::kProgramLimitExceeded, "line is too long")
                .Detail("A line holds at most {} bytes.", kMaxRecordBytes)
                .Hint("Look for a quote that is never closed."),
            {1});
    }
    cut_at_ += kChunkBytes;
    if (cut_at_ > capacity_) Reallocate(gathered());
  }

  std::function<void()> Enqueue(InputChunk chunk) {
    queued_bytes_ += chunk.size;
    Job& job = queue_.emplace_back(chunk.size, context_.memory);
    return [this, &job, chunk = std::move(chunk)] {
      try {
        if (!abandoned_) {
          job.parsed =
              ParseChunk(*format_->Split(chunk), options_, table_->shape, rules_, job.memory);
        }
      } catch (...) {
        job.error = std::current_exception();
      }
      job.done = true;
    };
  }

  void ConsumeOldest() {
    Job& job = queue_.front();
    if (!job.done) jobs_.HelpUntil([&] { return job.done.load(); });
    context_.cancellation.Check();
    if (!ended_) {
      if (job.error) std::rethrow_exception(job.error);
      if (job.parsed.fault) Throw(job.parsed.fault->error, job.parsed.fault->place);
      job.memory.Resize(0);
      for (StagedRows& rows : job.parsed.rows) {
        rows_ += rows.rows;
        writer_->Append(std::move(rows));
      }
      lines_ += job.parsed.lines;
      ended_ = job.parsed.ends_data;
    }
    queued_bytes_ -= job.input_bytes;
    queue_.pop_front();
  }

  [[noreturn]] void Throw(SqlError error, const Place& place) const {
    if (place.line == 0) throw std::move(error);
    throw error.Context(
        fmt::format("COPY {}, line {}{}", table_->shape.name, lines_ + place.line, place.rest));
  }

  const LoadContext context_;
  const std::shared_ptr<const TableVersion> table_;
  const CopyOptions options_;
  const FormatSettings settings_;
  const RowRules rules_;
  const std::unique_ptr<RecordFormat> format_;
  const std::unique_ptr<TableWriter> writer_;
  const size_t queue_limit_bytes_;

  InputChunk gathered_;
  size_t cut_at_ = 0, capacity_ = 0;
  MemoryReservation long_record_memory_;

  uint64_t lines_ = 0, rows_ = 0;  // Of the chunks that the writer has.
  bool ended_ = false;

  std::deque<Job> queue_;
  size_t queued_bytes_ = 0;
  std::atomic<bool> abandoned_ = false;
  JobGroup jobs_;  // Last, so that the jobs end before what they use.
};

CopyLoader::CopyLoader(const LoadContext& context, std::shared_ptr<const TableVersion> table,
                       CopyOptions options, FormatSettings settings, RowRules rules)
    : state_(std::make_unique<State>(context, std::move(table), std::move(options),
                                     std::move(settings), std::move(rules))) {}

CopyLoader::~CopyLoader() = default;

void CopyLoader::Write(std::string_view chunk) { state_->Write(chunk); }

LoadResult CopyLoader::Finish() { return state_->Finish(); }

}  // namespace threescore
