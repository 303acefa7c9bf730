// Where a merge has put the rows of a file. It lets a transaction delete rows that it found in
// files which have been merged since, so that merges and transactions need not wait for each other.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/storage/table.h"

namespace threescore {

// It lasts as long as its file is in use, or one that was merged into it. Thread safe.
class FileFate {
 public:
  struct Move {
    struct Run {
      uint32_t end = 0;    // In the old file.
      uint32_t place = 0;  // In the new one, of the first row that was copied.
    };

    // Their places in the new file. Nullopt if one of them was not copied.
    std::optional<RowSet> Apply(const RowSet& rows) const;

    std::shared_ptr<FileFate> to;
    std::vector<Run> runs;           // Of rows that have stayed together.
    std::optional<RowSet> left_out;  // Those that were deleted already.
    // If the merge sorted the rows: the final place for each place that `runs` gives.
    std::shared_ptr<const std::vector<uint32_t>> sorted;
  };

  explicit FileFate(std::string file) : file_(std::move(file)) {}
  ~FileFate();

  const std::string& file() const { return file_; }
  // Null unless it has been merged. That merge may not be committed yet, or may have failed.
  std::shared_ptr<const Move> move() const;
  void SetMove(Move move);

 private:
  const std::string file_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Move> move_;
};

// One for each of `files`, if MergeFiles() makes the file of `merged` from them, with `places`.
std::vector<FileFate::Move> MovesOfMerge(const TableVersion& table, const FileList& files,
                                         const std::shared_ptr<FileFate>& merged,
                                         std::vector<uint32_t> places);

}  // namespace threescore
