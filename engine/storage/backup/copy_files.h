// Copies the files of a backup from one file store to another, checking every byte on the way.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "engine/storage/backup/manifest.h"
#include "engine/storage/file_store.h"

namespace threescore {

struct CopyProgress {
  uint64_t files = 0, bytes = 0;  // That are done,
  uint64_t total_files = 0, total_bytes = 0;
  uint64_t copied_files = 0, copied_bytes = 0;  // and of those, the ones that were not there yet.
};
using ProgressReport = std::function<void(const CopyProgress&)>;

// A file that `to` already has stays if it is whole, and is replaced otherwise. Throws XX001,
// naming the file, if one that must be copied is missing from `from` or is damaged there.
CopyProgress CopyFiles(std::span<const BackupFile> files, FileStore& from, FileStore& to,
                       const ProgressReport& report);

// Reads a file whose size is known. Throws XX001 if it is missing or has another size.
std::string ReadWhole(FileStore& store, const std::string& name, uint64_t bytes);
// The same test, without reading it.
bool HasSize(FileStore& store, const std::string& name, uint64_t bytes);

}  // namespace threescore
