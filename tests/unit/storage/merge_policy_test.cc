#include "engine/storage/merge_policy.h"

#include <gmock/gmock.h>

#include <numeric>

#include "engine/storage/new_file.h"

namespace threescore {
namespace {

using enum MergeEffort;
using testing::ElementsAre;
using testing::IsEmpty;

FileList::value_type FileOf(uint64_t rows, uint64_t row_bytes = 16) {
  static int count = 0;
  return std::make_shared<DataFile>(
      DataFile{std::to_string(++count), rows, rows * row_bytes, {}, rows * row_bytes});
}

std::vector<FileList> Choose(const TableVersion& table, MergeEffort effort) {
  return ChooseMerges(table, effort, MemoryAccount(size_t{4} << 30),
                      [](const DataFile&) { return false; });
}

TEST(MergePolicyTest, LeavesWhatDoesNotFitIntoOneFile) {
  const TableVersion table{.files = {FileOf(kFileRows), FileOf(5), FileOf(5), FileOf(kFileRows),
                                     FileOf(1000, 100'000), FileOf(1000, 100'000)}};
  EXPECT_THAT(Choose(table, kFull), ElementsAre(FileList{table.files[1], table.files[2]}));
}

TEST(MergePolicyTest, RewritesAFileOnceEnoughOfItIsDeleted) {
  const auto merges = [](uint32_t deleted, MergeEffort effort) {
    TableVersion table{.files = {FileOf(1000)}};
    std::vector<uint32_t> rows(deleted);
    std::iota(rows.begin(), rows.end(), 0);
    RowSet::Builder builder;
    builder.Add(rows);
    table.deleted = {{table.files[0]->name, std::move(builder).Finish()}};
    return Choose(table, effort).size();
  };
  EXPECT_EQ(merges(1, kFull), 1);
  EXPECT_EQ(merges(199, kQuiet), 0);
  EXPECT_EQ(merges(200, kQuiet), 1);
  EXPECT_EQ(merges(499, kBusy), 0);
  EXPECT_EQ(merges(500, kBusy), 1);
}

TEST(MergePolicyTest, AStreamOfWritesKeepsFewFilesAndIsRewrittenFewTimes) {
  constexpr uint64_t kWrites = 20'000, kRowsPerWrite = 10;
  TableVersion table;
  uint64_t rewritten = 0;
  size_t most_files = 0;
  for (uint64_t write = 0; write < kWrites; ++write) {
    table.files.push_back(FileOf(kRowsPerWrite));
    most_files = std::max(most_files, table.files.size());
    for (const FileList& run : Choose(table, kBusy)) {
      uint64_t rows = 0;
      for (const auto& file : run) rows += file->rows;
      rewritten += rows;
      const auto first = std::ranges::find(table.files, run.front());
      *first = FileOf(rows);
      table.files.erase(first + 1, first + std::ssize(run));
    }
  }
  EXPECT_LE(most_files, 40);
  EXPECT_LE(rewritten, 8 * kWrites * kRowsPerWrite);
  EXPECT_THAT(Choose({.files = {FileOf(500'000), FileOf(1)}}, kQuiet), IsEmpty());
}

}  // namespace
}  // namespace threescore
