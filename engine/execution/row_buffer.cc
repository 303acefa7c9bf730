#include "engine/execution/row_buffer.h"

#include <algorithm>

#include "engine/movement/routing.h"
#include "engine/vector/distribution_hash.h"

namespace threescore {
namespace {

// Fewer rows than this are grouped sooner by one thread than they are sorted into distributions.
constexpr size_t kMinRowsToPartition = 4 * kBatchRows;
constexpr size_t kColumnOverheadBytes = sizeof(Vector) + kBufferSlackBytes;
constexpr size_t kSparseBatchRows = kBatchRows / 8;
// A batch for each distribution is the usual case, and not worth copying.
constexpr size_t kUndetachedBatches = kDistributions;

class BatchSource final : public Source {
 public:
  explicit BatchSource(std::function<std::vector<Batch>()> produce)
      : produce_(std::move(produce)) {}

  size_t Open() override {
    size_t rows = 0;
    for (Batch& whole : produce_()) {
      rows += whole.rows();
      BatchSlicer slicer;
      slicer.Reset(std::move(whole));
      while (std::optional<Batch> slice = slicer.Next()) batches_.push_back(std::move(*slice));
    }
    return std::min(batches_.size(), rows / (kBatchRows / 2));
  }
  std::unique_ptr<Reader> NewReader() override { return std::make_unique<BatchReader>(*this); }

 private:
  struct BatchReader final : Reader {
    explicit BatchReader(BatchSource& source) : source(source) {}
    Status Read(Batch& batch, DriverState& /*driver*/, const Waker& /*waker*/) override {
      const size_t index = source.next_++;
      if (index >= source.batches_.size()) return Status::kEnd;
      batch = std::move(source.batches_[index]);
      return Status::kRows;
    }
    BatchSource& source;
  };

  std::function<std::vector<Batch>()> produce_;
  std::vector<Batch> batches_;
  std::atomic<size_t> next_ = 0;
};

// Sorts buffered rows by the distribution of their keys, and gives each distribution whole to one
// reader. Few rows are left as they are, as if all were in one distribution.
class RepartitionSource final : public Source {
 public:
  RepartitionSource(const Stream& stream, std::span<const ColumnId> keys)
      : types_(stream.types()),
        key_positions_(stream.PositionsOf(keys)),
        key_types_(stream.TypesOf(keys)) {}

  // Returns the number of batches to Partition.
  size_t Load(std::shared_ptr<RowBuffer> buffer) {
    buffer_ = std::move(buffer);
    const bool few = buffer_->rows() < kMinRowsToPartition && division == Division::kAny;
    unsorted_ = buffer_->TakeBatches();
    parts_ = few ? 1 : kDistributions;
    if (!few) sorted_.resize(unsorted_.size());
    return sorted_.size();
  }
  void Partition(size_t index) {
    sorted_[index].emplace(std::exchange(unsorted_[index], Batch()), key_positions_, key_types_,
                           parts_);
    sorted_[index]->Materialize();
  }

  size_t Open() override { return parts_; }
  std::unique_ptr<Reader> NewReader() override { return std::make_unique<PartReader>(*this); }

 private:
  struct PartReader final : Reader {
    explicit PartReader(RepartitionSource& source) : source(source) {}

    Status Read(Batch& batch, DriverState& driver, const Waker& /*waker*/) override {
      if (!reading) {
        driver.distribution = source.next_part_++;
        if (driver.distribution >= source.parts_) return Status::kEnd;
        reading = true;
        next_batch = 0;
      }
      std::vector<Batch> pieces;
      for (size_t rows = 0; next_batch < source.unsorted_.size(); ++next_batch) {
        Batch piece = source.parts_ == 1 ? source.unsorted_[next_batch]
                                         : source.sorted_[next_batch]->Part(driver.distribution);
        rows += piece.rows();
        if (rows > kBatchRows) break;
        if (piece.rows() > 0) pieces.push_back(std::move(piece));
      }
      reading = !pieces.empty();
      if (!reading) return Status::kEndOfDistribution;
      batch = pieces.size() == 1 ? std::move(pieces[0]) : Concatenate(source.types_, pieces);
      return Status::kRows;
    }

    RepartitionSource& source;
    bool reading = false;
    size_t next_batch = 0;
  };

  std::vector<Type> types_;
  std::vector<size_t> key_positions_;
  std::vector<Type> key_types_;
  std::shared_ptr<RowBuffer> buffer_;  // Holds the charge for the rows.
  std::vector<Batch> unsorted_;
  std::vector<std::optional<PartitionedBatch>> sorted_;
  size_t parts_ = 1;
  std::atomic<size_t> next_part_ = 0;
};

}  // namespace

bool ShouldDetach(size_t rows, size_t held_batches) {
  return rows < kSparseBatchRows && held_batches >= kUndetachedBatches;
}

Batch ConcatenateIfRoom(std::span<const Type> types, std::span<const Batch> parts,
                        MemoryAccount& memory) {
  size_t bytes = 0;
  for (const Batch& part : parts) {
    for (size_t i = 0; i < part.width(); ++i)
      bytes += part.rows() * LayoutBytes(part.column(i).layout);
  }
  MemoryReservation copy(memory);
  copy.Resize(bytes);
  return Concatenate(types, parts);
}

RowBuffer::RowBuffer(NodeContext& context) {
  for (size_t i = 0; i < context.threads(); ++i) shares_.emplace_back(context.memory);
}

void RowBuffer::Consume(Batch batch, size_t driver, const DriverState& state) {
  Share& share = shares_[driver];
  batch.Materialize();
  share.memory.Grow(batch.MemoryBytes() + sizeof(Entry) + batch.width() * kColumnOverheadBytes);
  if (ShouldDetach(batch.rows(), share.entries.size())) batch = Detach(batch);
  share.entries.push_back({std::move(batch), state.distribution});
}

size_t RowBuffer::rows() const {
  size_t rows = 0;
  for (const Share& share : shares_) {
    for (const Entry& entry : share.entries) rows += entry.batch.rows();
  }
  return rows;
}

std::vector<RowBuffer::Entry> RowBuffer::Take() {
  std::vector<Entry> entries;
  for (Share& share : shares_) {
    std::ranges::move(share.entries, std::back_inserter(entries));
    share.entries.clear();
  }
  return entries;
}

std::vector<Batch> RowBuffer::TakeBatches() {
  std::vector<Batch> batches;
  for (Entry& entry : Take()) batches.push_back(std::move(entry.batch));
  return batches;
}

std::shared_ptr<RowBuffer> Buffer(Stream stream, NodeContext& context, Fragment& fragment) {
  auto buffer = std::make_shared<RowBuffer>(context);
  std::move(stream).DrainInto(buffer, fragment);
  return buffer;
}

std::shared_ptr<Source> MakeBatchSource(std::function<std::vector<Batch>()> produce) {
  return std::make_shared<BatchSource>(std::move(produce));
}

Stream Gather(Stream stream, NodeContext& context, Fragment& fragment) {
  if (stream.serial()) return stream;
  std::vector<Column> columns = stream.columns();
  const auto buffer = Buffer(std::move(stream), context, fragment);
  return {MakeBatchSource([buffer] { return buffer->TakeBatches(); }), std::move(columns), true};
}

Stream BringKeysTogether(Stream stream, std::span<const ColumnId> keys, NodeContext& context,
                         Fragment& fragment) {
  if (stream.IsHashedWithin(keys)) {
    stream.Divide(Division::kWholeDistributions);
    return stream;
  }
  if (stream.serial() || keys.empty()) return Gather(std::move(stream), context, fragment);
  const auto source = std::make_shared<RepartitionSource>(stream, keys);
  Stream together(source, stream.columns(), false);
  Stream::HashKeys hash_keys;
  for (const ColumnId key : keys) hash_keys.push_back({key});
  together.SetHashKeys(std::move(hash_keys));
  auto buffer = Buffer(std::move(stream), context, fragment);
  fragment.push_back(MakeLoopStage([source, buffer] { return source->Load(buffer); },
                                   [source](size_t index) { source->Partition(index); }));
  return together;
}

}  // namespace threescore
