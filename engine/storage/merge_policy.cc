#include "engine/storage/merge_policy.h"

#include <algorithm>

#include "engine/storage/new_file.h"
#include "engine/storage/partitioning.h"

namespace threescore {
namespace {

constexpr size_t kMostFilesPerMerge = 4096;

struct Thresholds {
  size_t files;             // At least this many,
  double largest_share;     // if none has more of their rows than this,
  uint64_t bytes_per_file;  // or if they take at most this for each file that is saved.
  double dead_share;        // Any number, with at least this share of their rows deleted.
};

// In the order of MergeEffort.
constexpr Thresholds kThresholds[] = {
    {16, 0.25, 0, 0.5},
    {2, 0.67, uint64_t{256} << 10, 0.2},
    {2, 1, 0, 0},
};

struct Run {
  void Add(const DataFile& file, const RowSet* deleted) {
    const uint64_t file_live = file.rows - (deleted != nullptr ? deleted->size() : 0);
    ++files;
    rows += file.rows;
    live += file_live;
    largest = std::max(largest, file_live);
    bytes += file.bytes;
    staged_bytes += file.staged_bytes * file_live / file.rows;
  }

  bool IsWorthMerging(const Thresholds& least) const {
    const auto dead = static_cast<double>(rows - live);
    if (dead > 0 && dead >= least.dead_share * static_cast<double>(rows)) return true;
    return files >= least.files &&
           (static_cast<double>(largest) <= least.largest_share * static_cast<double>(live) ||
            bytes <= least.bytes_per_file * (files - 1));
  }

  size_t files = 0;
  uint64_t rows = 0, live = 0, largest = 0, bytes = 0, staged_bytes = 0;
};

void AddMerges(const TableVersion& table, const FileList& files, MergeEffort effort,
               const MemoryAccount& memory, const std::function<bool(const DataFile&)>& must_stay,
               std::vector<FileList>& merges) {
  const Thresholds& thresholds = kThresholds[static_cast<size_t>(effort)];
  const size_t most_staged_bytes = FileStagedBytes(memory);
  for (auto first = files.begin(); first != files.end();) {
    Run run;
    auto end = first;  // Of the longest run from `first` that is worth it.
    for (auto next = first; next != files.end() && !must_stay(**next); ++next) {
      run.Add(**next, table.DeletedIn(**next));
      const bool fits = run.files <= kMostFilesPerMerge && run.live <= kFileRows &&
                        run.staged_bytes <= most_staged_bytes;
      if (!fits && run.files > 1) break;
      if (run.IsWorthMerging(thresholds)) end = next + 1;
    }
    if (end != first) merges.emplace_back(first, end);
    first = std::max(end, first + 1);
  }
}

}  // namespace

std::vector<FileList> ChooseMerges(const TableVersion& table, MergeEffort effort,
                                   const MemoryAccount& memory,
                                   const std::function<bool(const DataFile&)>& must_stay) {
  std::vector<FileList> merges;
  for (const FileList& files : FilesByPartition(table)) {
    AddMerges(table, files, effort, memory, must_stay, merges);
  }
  return merges;
}

}  // namespace threescore
