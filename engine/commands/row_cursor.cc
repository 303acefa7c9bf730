#include "engine/commands/row_cursor.h"

#include <algorithm>

namespace threescore {

std::optional<Batch> RowCursor::Forward(uint64_t max_rows) {
  if (passed_ == read_ && !Read(can_go_back())) {
    at_end_ = true;
    return std::nullopt;
  }
  const Chunk& chunk = ChunkOf(passed_);
  const size_t offset = passed_ - chunk.first;
  const size_t count = std::min<uint64_t>(max_rows, chunk.rows.rows() - offset);
  Batch rows = count == chunk.rows.rows() ? chunk.rows : chunk.rows.Slice(offset, count);
  passed_ += count;
  if (keeping_ == Keeping::kWhileFew && memory_.bytes() > kFewBytes && chunk.first > 0) {
    keeping_ = Keeping::kNone;
  }
  if (!can_go_back()) DropPassed();
  return rows;
}

std::optional<Batch> RowCursor::Backward(uint64_t max_rows) {
  if (!can_go_back()) {
    throw SqlError(SqlState::kObjectNotInPrerequisiteState, "cursor can only scan forward")
        .Hint("Declare it with SCROLL option to enable backward scan.");
  }
  const uint64_t before = std::max<uint64_t>(position(), 1) - 1;
  at_end_ = false;
  passed_ = 0;
  if (before == 0) return std::nullopt;
  const Chunk& chunk = ChunkOf(before - 1);
  const size_t end = before - chunk.first;
  const size_t count = std::min<uint64_t>(max_rows, end);
  const auto order = AllocateArray<uint32_t>(count);
  for (size_t i = 0; i < count; ++i) order.get()[i] = end - 1 - i;
  passed_ = before - count + 1;
  return chunk.rows.Select(Selection(order, count));
}

bool RowCursor::ReadAhead(size_t bytes) {
  const size_t before = memory_.bytes();
  while (memory_.bytes() - before < bytes && Read(/*keep=*/true)) {
  }
  return source_ == nullptr;
}

bool RowCursor::Read(bool keep) {
  std::optional<Batch> rows = source_ != nullptr ? source_->Next() : std::nullopt;
  if (!rows) {
    source_ = nullptr;
    return false;
  }
  if (keep) rows = Detach(*rows);
  const size_t bytes = keep ? rows->MemoryBytes() : 0;
  if (keep) memory_.Grow(bytes);
  chunks_.push_back({read_, *std::move(rows), bytes});
  read_ += chunks_.back().rows.rows();
  return true;
}

const RowCursor::Chunk& RowCursor::ChunkOf(uint64_t row) const {
  return *std::prev(std::ranges::upper_bound(chunks_, row, {}, &Chunk::first));
}

void RowCursor::DropPassed() {
  while (!chunks_.empty() && chunks_.front().first + chunks_.front().rows.rows() <= passed_) {
    memory_.Resize(memory_.bytes() - chunks_.front().charged_bytes);
    chunks_.pop_front();
  }
}

}  // namespace threescore
