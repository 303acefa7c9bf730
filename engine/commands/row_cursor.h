#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "engine/base/memory.h"
#include "engine/commands/command.h"

namespace threescore {

// A position among the rows of a command: before the first, on one, or after the last. The command
// runs only once, so going back reads rows that were kept, and those are charged to `memory`.
class RowCursor {
 public:
  enum class Keeping : uint8_t {
    kNone,
    kWhileFew,  // For a cursor that says neither SCROLL nor NO SCROLL.
    kAll,
  };
  // What kWhileFew keeps.
  static constexpr size_t kFewBytes = size_t{16} << 20;

  RowCursor(Command& source, Keeping keeping, MemoryAccount& memory)
      : source_(&source), keeping_(keeping), memory_(memory) {}

  // Both give the next rows in their direction, at most `max_rows`, and stop on the last of them.
  // Where there is none they step off the end. Backward() throws 55000 unless can_go_back().
  std::optional<Batch> Forward(uint64_t max_rows);
  std::optional<Batch> Backward(uint64_t max_rows);
  // Reads and keeps about so many bytes more, without moving. True if that was the rest, and then
  // the source is not used again.
  bool ReadAhead(size_t bytes);

  bool can_go_back() const { return keeping_ != Keeping::kNone; }
  // The number of the row that it is on, from 1; 0 before the first.
  uint64_t position() const { return passed_ + (at_end_ ? 1 : 0); }
  bool on_row() const { return passed_ > 0 && !at_end_; }

 private:
  struct Chunk {
    uint64_t first;  // From 0.
    Batch rows;
    size_t charged_bytes;
  };

  bool Read(bool keep);
  const Chunk& ChunkOf(uint64_t row) const;
  void DropPassed();

  Command* source_;  // Null after its end.
  Keeping keeping_;
  MemoryReservation memory_;
  std::deque<Chunk> chunks_;
  uint64_t read_ = 0, passed_ = 0;
  bool at_end_ = false;
};

}  // namespace threescore
