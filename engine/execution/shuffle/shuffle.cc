#include "engine/execution/shuffle/shuffle.h"

#include <algorithm>
#include <utility>

#include "engine/execution/row_buffer.h"
#include "engine/execution/shuffle/parting_buffer.h"

namespace threescore {
namespace {

// Fewer rows than this are grouped sooner by one thread than they are sorted into distributions.
constexpr size_t kMinRowsToPartition = 4 * kBatchRows;
// The groups of this many rows stay in the cache, so smaller parts would gain nothing.
constexpr size_t kRowsPerPart = 2 * kBatchRows;
// Batches are joined before they are cut into parts, so that a piece has about this many rows.
constexpr size_t kRowsPerPiece = 512;
// The groups of a distribution with more rows may no longer stay in the cache.
constexpr size_t kMostRowsUnslivered = 8 * kBatchRows;
// The strings of fewer rows stay in the cache wherever they lie.
constexpr size_t kLeastRowsToPack = 32 * kBatchRows;

// Sorts buffered rows into distributions, and gives each whole to one reader. Unless a later step
// needs to tell the distributions apart, few rows make fewer parts and many rows make more, each of
// which passes for one.
class ShuffleSource final : public Source {
 public:
  // Its division must not be kAny.
  ShuffleSource(std::vector<Type> types, Router router, const NodeContext& context)
      : buffer_(std::move(types), std::move(router), context), context_(context) {}
  ShuffleSource(const Stream& rows, std::span<const ColumnId> keys, const NodeContext& context)
      : ShuffleSource(rows.types(), RouteByDistribution(rows.PositionsOf(keys), rows.TypesOf(keys)),
                      context) {
    keys_ = rows.PositionsOf(keys);
    slivers_ = RouteBySliver(keys_, rows.TypesOf(keys));
  }

  Sink& sink() { return buffer_; }

  // Returns the number of jobs.
  size_t Prepare() {
    if (buffer_.spilled()) return buffer_.shares();
    part_count_ = PartsFor(buffer_.rows());
    if (part_count_ == 1) return 0;
    size_t room = 0;
    for (HeldBatch& held : buffer_.TakeHeld()) {
      if (held.rows() > room) {
        chunks_.emplace_back();
        room = std::max(kBatchRows, part_count_ * kRowsPerPiece);
      }
      room -= std::min(room, held.rows());
      chunks_.back().push_back(held.Take());
    }
    sorted_.resize(chunks_.size());
    return chunks_.size();
  }

  void RunJob(size_t job) {
    if (buffer_.spilled()) return buffer_.WriteShare(job);
    const std::vector<size_t> packed = KeysToPack(chunks_[job]);
    const Router& router = has_slivers() ? slivers_ : buffer_.router();
    PartitionedBatch& sorted = sorted_[job].emplace(
        Route(buffer_.types(), std::exchange(chunks_[job], {}), router, part_count_));
    sorted.Materialize();
    for (const size_t key : packed) sorted.PackStrings(key);
  }

  size_t Open() override {
    std::vector<size_t> rows(part_count_);
    if (buffer_.spilled()) {
      parts_ = buffer_.TakeParts();
      std::ranges::transform(parts_, rows.begin(), RowsIn);
    } else if (part_count_ == 1) {
      parts_.push_back(buffer_.TakeHeld());
    }
    for (const auto& chunk : sorted_) {
      for (size_t part = 0; part < part_count_; ++part) rows[part] += chunk->RowsOf(part);
    }
    first_part_ = std::ranges::max_element(rows) - rows.begin();
    return part_count_;
  }
  std::unique_ptr<Reader> NewReader() override { return std::make_unique<ShuffleReader>(*this); }

 private:
  struct ShuffleReader final : Reader {
    explicit ShuffleReader(ShuffleSource& source) : source(source) {}

    Status Read(Batch& batch, DriverState& driver, const Waker& /*waker*/) override {
      if (!part) {
        const size_t turn = source.next_part_++;
        if (turn >= source.part_count_) return Status::kEnd;
        const size_t number = (source.first_part_ + turn) % source.part_count_;
        driver.distribution = source.has_slivers() ? number / kSlivers : number;
        RowPart pieces = source.TakePart(number);
        if (pieces.empty()) return Status::kNoRows;
        part.emplace(source.buffer_.types(), std::move(pieces));
      }
      if (std::optional<Batch> rows = part->Next()) {
        batch = std::move(*rows);
        return Status::kRows;
      }
      part.reset();
      return Status::kEndOfDistribution;
    }

    ShuffleSource& source;
    std::optional<PartReader> part;
  };

  bool has_slivers() const { return part_count_ > kDistributions; }

  // Their bytes are about to be hashed, and later each would miss the cache. Only plain strings are
  // charged for the bytes of every row.
  std::vector<size_t> KeysToPack(const std::vector<Batch>& chunk) const {
    if (buffer_.rows() < kLeastRowsToPack) return {};
    std::vector<size_t> keys = keys_;
    for (const Batch& batch : chunk) {
      std::erase_if(keys, [&](size_t key) {
        return batch.column(key).layout != Layout::kString || batch.column(key).constant;
      });
    }
    return keys;
  }

  size_t PartsFor(size_t rows) const {
    if (division != Division::kAny) return kDistributions;
    if (rows < kMinRowsToPartition) return 1;
    // A node's rows may all lie in its own share of the distributions.
    if (rows * context_.nodes > kDistributions * kMostRowsUnslivered)
      return kSlivers * kDistributions;
    return std::min(kDistributions,
                    context_.nodes * std::max(2 * context_.threads(), rows / kRowsPerPart));
  }

  RowPart TakePart(size_t part) {
    if (!parts_.empty()) return std::move(parts_[part]);
    RowPart pieces;
    for (const auto& chunk : sorted_) {
      if (chunk->RowsOf(part) > 0) pieces.emplace_back(chunk->Part(part));
    }
    return pieces;
  }

  PartingBuffer buffer_;  // Holds the charge for the rows.
  std::vector<size_t> keys_;
  Router slivers_;
  const NodeContext& context_;
  size_t part_count_ = kDistributions;
  std::vector<std::vector<Batch>> chunks_;
  // The rows are in one of these.
  std::vector<std::optional<PartitionedBatch>> sorted_;
  std::vector<RowPart> parts_;
  size_t first_part_ = 0;  // The largest, which would be left to run alone if it started late.
  std::atomic<size_t> next_part_ = 0;
};

std::shared_ptr<Sink> SinkOf(const std::shared_ptr<ShuffleSource>& source) {
  return {source, &source->sink()};
}

std::unique_ptr<Stage> MakeSortingStage(const std::shared_ptr<ShuffleSource>& source) {
  return MakeLoopStage([source] { return source->Prepare(); },
                       [source](size_t job) { source->RunJob(job); });
}

}  // namespace

Stream BringKeysTogether(Stream stream, std::span<const ColumnId> keys, NodeContext& context,
                         Fragment& fragment) {
  if (stream.IsHashedWithin(keys)) {
    stream.Divide(Division::kWholeDistributions);
    return stream;
  }
  if (stream.serial() || keys.empty()) return Gather(std::move(stream), context, fragment);
  const auto source = std::make_shared<ShuffleSource>(stream, keys, context);
  Stream together(source, stream.columns(), false);
  Stream::HashKeys hash_keys;
  for (const ColumnId key : keys) hash_keys.push_back({key});
  together.SetHashKeys(std::move(hash_keys));
  std::move(stream).DrainInto(SinkOf(source), fragment);
  fragment.push_back(MakeSortingStage(source));
  return together;
}

Pipeline Shuffle(Pipeline rows, std::vector<Type> types, Router router, const NodeContext& context,
                 Fragment& fragment) {
  const auto source = std::make_shared<ShuffleSource>(std::move(types), std::move(router), context);
  source->division = Division::kWholeDistributions;
  fragment.push_back(MakePipelineStage(std::move(rows), SinkOf(source)));
  fragment.push_back(MakeSortingStage(source));
  return {.source = source};
}

}  // namespace threescore
