// Jobs parse the chunks, and the feeding thread hands their rows to one writer in the order of the
// stream. So rows keep their order, and the first error in that order is the one that is reported.
#include "engine/formats/chunk_loader.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <exception>

#include "engine/formats/binary_format.h"
#include "engine/formats/chunk_parser.h"
#include "engine/formats/line_format.h"

namespace threescore {
namespace {

constexpr size_t kMemoryLimitPerQueuedByte = 32;

class LocalChunkLoader final : public ChunkLoader {
 public:
  LocalChunkLoader(const LoadContext& context, const LoadPlan& plan)
      : context_(context),
        plan_(plan),
        format_(MakeRecordFormat(plan)),
        writer_(context.storage.NewWriter(plan.table, context.memory, &context.pool,
                                          &context.cancellation)),
        queue_limit_bytes_(std::min((2 * context.pool.threads() + 2) * kChunkBytes,
                                    context.memory.limit_bytes() / kMemoryLimitPerQueuedByte)),
        jobs_(context.pool) {}

  ~LocalChunkLoader() override { abandoned_ = true; }

  void Add(InputChunk chunk) override {
    // A small load is left to the feeding thread, which is about to wait for it.
    if (chunk.size < kChunkBytes / 2) {
      jobs_.SubmitQuietly(Enqueue(std::move(chunk)));
    } else {
      jobs_.Submit(Enqueue(std::move(chunk)));
    }
    while (!queue_.empty() && (queued_bytes_ > queue_limit_bytes_ || queue_.front().done ||
                               plan_.rules.depends_on_order())) {
      ConsumeOldest();
    }
  }

  void CatchUp() override {
    while (!queue_.empty()) ConsumeOldest();
  }

  LoadProgress progress() const override { return progress_; }

  FileList Finish() override {
    CatchUp();
    context_.cancellation.Check();
    return writer_->Finish();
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

  std::function<void()> Enqueue(InputChunk chunk) {
    queued_bytes_ += chunk.size;
    Job& job = queue_.emplace_back(chunk.size, context_.memory);
    return [this, &job, chunk = std::move(chunk)] {
      try {
        if (!abandoned_) {
          job.parsed = ParseChunk(*format_->Split(chunk), plan_.options, plan_.table->shape,
                                  plan_.rules, job.memory);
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
    if (!progress_.ended) {
      if (job.error) std::rethrow_exception(job.error);
      if (job.parsed.fault) throw job.parsed.fault->After(progress_.lines);
      job.memory.Resize(0);
      for (StagedRows& rows : job.parsed.rows) {
        progress_.rows += rows.rows;
        writer_->Append(std::move(rows));
      }
      progress_.lines += job.parsed.lines;
      progress_.ended = job.parsed.ends_data;
    }
    queued_bytes_ -= job.input_bytes;
    queue_.pop_front();
  }

  const LoadContext context_;
  const LoadPlan& plan_;
  const std::unique_ptr<RecordFormat> format_;
  const std::unique_ptr<TableWriter> writer_;
  const size_t queue_limit_bytes_;

  LoadProgress progress_;  // Of the chunks that the writer has.
  std::deque<Job> queue_;
  size_t queued_bytes_ = 0;
  std::atomic<bool> abandoned_ = false;
  JobGroup jobs_;  // Last, so that the jobs end before what they use.
};

}  // namespace

std::unique_ptr<ChunkLoader> MakeChunkLoader(const LoadContext& context, const LoadPlan& plan) {
  return std::make_unique<LocalChunkLoader>(context, plan);
}

std::unique_ptr<RecordFormat> MakeRecordFormat(const LoadPlan& plan) {
  return plan.options.format == CopyFormat::kBinary ? MakeBinaryFormat(plan.options)
                                                    : MakeLineFormat(plan.options, plan.settings);
}

}  // namespace threescore
