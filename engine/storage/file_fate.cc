#include "engine/storage/file_fate.h"

#include <utility>

#include "engine/vector/distribution_hash.h"

namespace threescore {

std::optional<RowSet> FileFate::Move::Apply(const RowSet& rows) const {
  if (left_out && left_out->Intersects(rows)) return std::nullopt;
  std::vector<uint32_t> places = rows.List();
  auto run = runs.begin();
  uint32_t from = 0, place = run->place;  // The first copied row from `from` on went to `place`.
  for (uint32_t& row : places) {
    while (row >= run->end) {
      from = run->end;
      place = (++run)->place;
    }
    place += row - from - (left_out ? left_out->CountIn(from, row - from) : 0);
    from = std::exchange(row, place);
  }
  if (sorted != nullptr) {
    for (uint32_t& row : places) row = (*sorted)[row];
  }
  RowSet::Builder builder;
  builder.Add(places);
  return std::move(builder).Finish();
}

// A long chain of moves would overflow the stack if each destroyed the next.
FileFate::~FileFate() {
  std::shared_ptr<const Move> next = std::move(move_);
  while (next.use_count() == 1 && next->to.use_count() == 1) next = next->to->move();
}

std::shared_ptr<const FileFate::Move> FileFate::move() const {
  const std::lock_guard lock(mutex_);
  return move_;
}

void FileFate::SetMove(Move move) {
  const std::lock_guard lock(mutex_);
  move_ = std::make_shared<Move>(std::move(move));
}

std::vector<FileFate::Move> MovesOfMerge(const TableVersion& table, const FileList& files,
                                         const std::shared_ptr<FileFate>& merged,
                                         std::vector<uint32_t> places) {
  FileFate::Move move{merged};
  if (!places.empty()) move.sorted = std::make_shared<std::vector<uint32_t>>(std::move(places));
  std::vector<FileFate::Move> moves(files.size(), move);
  for (size_t i = 0; i < files.size(); ++i) {
    if (const RowSet* deleted = table.DeletedIn(*files[i])) moves[i].left_out = *deleted;
  }
  // Walks the rows in the order that they have in the merged file.
  const bool hashed = table.shape.distribution == DistributionKind::kHash;
  uint32_t place = 0;
  for (size_t distribution = 0; distribution < (hashed ? kDistributions : 1); ++distribution) {
    for (size_t i = 0; i < files.size(); ++i) {
      const uint32_t rows = hashed ? files[i]->distribution_rows[distribution] : files[i]->rows;
      if (rows == 0) continue;
      auto& [to, runs, left_out, sorted] = moves[i];
      const uint32_t first = runs.empty() ? 0 : runs.back().end;
      runs.push_back({first + rows, place});
      place += rows - (left_out ? left_out->CountIn(first, rows) : 0);
    }
  }
  return moves;
}

}  // namespace threescore
