// Holding a stream's rows in memory, and reading them again.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "engine/execution/node_context.h"
#include "engine/execution/stream.h"

namespace threescore {

// A few rows that a filter left may keep the strings of their whole batch alive, though only their
// own are charged. Says whether to Detach them, for a holder that has `held_batches` already.
bool ShouldDetach(size_t rows, size_t held_batches);

// Concatenates, unless there is no memory for the copy: then it throws 53200.
Batch ConcatenateIfRoom(std::span<const Type> types, std::span<const Batch> parts,
                        MemoryAccount& memory);

// Keeps all that it is given, charged to the query.
class RowBuffer final : public Sink {
 public:
  struct Entry {
    Batch batch;  // Materialized.
    size_t distribution;
  };

  explicit RowBuffer(NodeContext& context);

  void Consume(Batch batch, size_t driver, const DriverState& state) override;

  // These require that all pipelines into it are done. A serial stream's order is kept.
  size_t rows() const;
  std::vector<Entry> Take();
  std::vector<Batch> TakeBatches();

 private:
  struct Share {
    explicit Share(MemoryAccount& account) : memory(account) {}
    std::vector<Entry> entries;
    MemoryReservation memory;
  };

  std::deque<Share> shares_;  // By driver.
};

// Adds the stages that fill a buffer from the stream.
std::shared_ptr<RowBuffer> Buffer(Stream stream, NodeContext& context, Fragment& fragment);

// A source of the batches, of any size, that `produce` returns when the source is opened.
std::shared_ptr<Source> MakeBatchSource(std::function<std::vector<Batch>()> produce);

// The same rows as a serial stream.
Stream Gather(Stream stream, NodeContext& context, Fragment& fragment);

// The same rows, such that all that agree on `keys` reach one set of operators before it is told of
// the end of a distribution or of its input. This is a shuffle between the threads of a node.
Stream BringKeysTogether(Stream stream, std::span<const ColumnId> keys, NodeContext& context,
                         Fragment& fragment);

}  // namespace threescore
