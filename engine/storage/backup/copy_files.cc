#include "engine/storage/backup/copy_files.h"

#include <array>
#include <future>
#include <unordered_set>

#include "engine/base/error.h"
#include "engine/storage/file_check.h"

namespace threescore {
namespace {

std::string ReadChecked(FileStore& store, const BackupFile& file) {
  DataFile held{.name = file.name,
                .bytes = file.bytes,
                .distribution_rows = file.distribution_rows,
                .contents = ReadWhole(store, file.name, file.bytes)};
  try {
    VerifyFile(held, store);
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kDataCorrupted) throw;
    throw SqlError(error.state(), "file \"{}\" is damaged: {}", file.name, error.message());
  }
  return std::move(held.contents);
}

bool IsWhole(FileStore& store, const BackupFile& file) try {
  ReadChecked(store, file);
  return true;
} catch (const SqlError& error) {
  if (error.state() != SqlState::kDataCorrupted) throw;
  return false;
}

}  // namespace

CopyProgress CopyFiles(std::span<const BackupFile> files, FileStore& from, FileStore& to,
                       const ProgressReport& report) {
  CopyProgress progress{.total_files = files.size()};
  for (const BackupFile& file : files) progress.total_bytes += file.bytes;
  const std::vector<std::string> listed = to.List();
  const std::unordered_set<std::string_view> present(listed.begin(), listed.end());
  std::future<void> writing;  // Of the file before, while this one is read.
  for (const BackupFile& file : files) {
    report(progress);
    const bool is_there = present.contains(file.name);
    if (!is_there || !IsWhole(to, file)) {
      std::string contents = ReadChecked(from, file);
      if (writing.valid()) writing.get();
      if (is_there) to.Remove(file.name);
      writing = std::async(std::launch::async, [&to, &file, contents = std::move(contents)] {
        to.Write(file.name, {&contents, 1});
      });
      ++progress.copied_files;
      progress.copied_bytes += file.bytes;
    }
    ++progress.files;
    progress.bytes += file.bytes;
  }
  if (writing.valid()) writing.get();
  report(progress);
  return progress;
}

bool HasSize(FileStore& store, const std::string& name, uint64_t bytes) {
  std::array<char, 2> end;
  return bytes > 0 && bytes < INT64_MAX / 2 && store.Read(name, bytes - 1, end) == 1;
}

std::string ReadWhole(FileStore& store, const std::string& name, uint64_t bytes) try {
  if (HasSize(store, name, bytes)) {
    std::string contents(bytes, '\0');
    if (store.Read(name, 0, contents) == bytes) return contents;
  }
  throw SqlError(SqlState::kDataCorrupted, "file \"{}\" is damaged: it does not have its {} bytes",
                 name, bytes);
} catch (const SqlError& error) {
  if (error.state() != SqlState::kUndefinedFile) throw;
  throw SqlError(SqlState::kDataCorrupted, "file \"{}\" is missing", name);
}

}  // namespace threescore
