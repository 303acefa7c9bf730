// The parts of a pipeline: a Source, any number of Operators, and a Sink. Several drivers run one
// pipeline side by side, each with its own Reader and Operators. Nothing here ever waits: a part
// that cannot go on keeps a Waker and says so.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "engine/movement/transport.h"
#include "engine/vector/batch.h"

namespace threescore {

// How a source divides its rows. Each serves those before it too.
enum class Division : uint8_t {
  kAny,
  kBatchesOfOneDistribution,
  // As the next, but a distribution that is far larger than the others is given out in pieces.
  kPiecesOfDistributions,
  kWholeDistributions,  // One driver gets all of a distribution's rows, with no others between.
};

// What the operators of one driver share.
struct DriverState {
  size_t distribution = 0;  // Of the rows now in the pipeline, unless the division is kAny.
};

class Reader {
 public:
  enum class Status : uint8_t { kRows, kNoRows, kEndOfDistribution, kEnd, kWait };

  virtual ~Reader() = default;
  // Does a bounded amount of work. With kRows, `batch` has from one to kBatchRows rows.
  virtual Status Read(Batch& batch, DriverState& driver, const Waker& waker) = 0;
};

class Source {
 public:
  virtual ~Source() = default;
  // Called when all earlier stages are done. Returns how many readers it can keep busy.
  virtual size_t Open() = 0;
  virtual std::unique_ptr<Reader> NewReader() = 0;
  // Called when all readers are done, perhaps before the last row.
  virtual void Close() {}

  // Set before Open, and only on sources whose rows are hashed.
  Division division = Division::kAny;
};

// After each call that gives it something, Produce is called until it returns nullopt.
class Operator {
 public:
  virtual ~Operator() = default;
  // Never an empty batch.
  virtual void Consume(Batch batch) = 0;
  virtual void EndDistribution() {}
  virtual void EndInput() {}
  // At most kBatchRows rows. None means "call again", after a bounded amount of work.
  virtual std::optional<Batch> Produce() = 0;
  // Whether more input would be pointless.
  virtual bool Satisfied() const { return false; }
};
using OperatorFactory = std::function<std::unique_ptr<Operator>(const DriverState&)>;

// An operator that makes one batch of each.
class MappingOperator : public Operator {
 public:
  void Consume(Batch batch) final { output_ = Map(std::move(batch)); }
  std::optional<Batch> Produce() final { return std::exchange(output_, std::nullopt); }

 private:
  virtual Batch Map(Batch batch) = 0;

  std::optional<Batch> output_;
};

// Shared by all drivers of all pipelines that end in it.
class Sink {
 public:
  using Room = Transport::Room;

  virtual ~Sink() = default;
  // `driver` is below the pool's thread count, and no two calls at a time have the same.
  virtual void Consume(Batch batch, size_t driver, const DriverState& state) = 0;
  // Asked before every step. With kWait it keeps `waker`.
  virtual Room HasRoom(const Waker& /*waker*/) { return Room::kAvailable; }
};

// Hands out a batch of any size, kBatchRows at a time.
class BatchSlicer {
 public:
  void Reset(Batch batch) {
    batch_ = std::move(batch);
    offset_ = 0;
  }
  std::optional<Batch> Next() {
    const size_t rows = std::min(kBatchRows, batch_.rows() - offset_);
    if (rows == 0) return std::nullopt;
    if (rows == batch_.rows()) return std::exchange(batch_, Batch());
    offset_ += rows;
    return batch_.Slice(offset_ - rows, rows);
  }

 private:
  Batch batch_;
  size_t offset_ = 0;
};

}  // namespace threescore
