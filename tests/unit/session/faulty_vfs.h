// A disk under the metastore that can fill up, fail a write or a sync, and lose power. While one
// exists, all SQLite files that are opened use it, and so does the commit log. Not for use beside
// other threads that write.
#pragma once

#include <sqlite3.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <optional>
#include <random>
#include <sstream>
#include <string>
#include <vector>

namespace threescore {

class FaultyVfs {
 public:
  enum class Fault : uint8_t { kFullDisk, kFailedWrite, kFailedSync, kPowerCut };

  explicit FaultyVfs(unsigned seed) : random_(seed) {
    current = this;
    vfs_.zName = "faulty";
    vfs_.xOpen = Open;
    vfs_.xDelete = Delete;
    sqlite3_vfs_register(&vfs_, /*makeDflt=*/1);
  }
  FaultyVfs(const FaultyVfs&) = delete;
  FaultyVfs& operator=(const FaultyVfs&) = delete;
  ~FaultyVfs() {
    current = nullptr;
    sqlite3_vfs_unregister(&vfs_);
    sqlite3_vfs_register(real_, /*makeDflt=*/1);
  }

  // The fault begins after that many more writes and syncs, and lasts until Mend().
  void Break(Fault fault, int after = 0) {
    fault_ = fault;
    countdown_ = after;
  }
  void Mend() { fault_.reset(); }

  // Leaves in the files what was synced, and some sectors of the rest. They must be closed.
  void RestorePower() {
    for (auto& [path, file] : files_) {
      Settle(file, /*whole=*/false);
      std::ofstream(path, std::ios::binary) << file.durable;
    }
    Mend();
  }

  // What pwrite() does while this exists. Only the commit log calls that, and syncs as it writes.
  static ssize_t WriteThrough(int descriptor, const char* data, size_t size, off_t offset) {
    const std::optional<Fault> fault = current != nullptr ? current->Step() : std::nullopt;
    if (!fault) return pwrite64(descriptor, data, size, offset);
    const bool arrives = fault == Fault::kFailedSync || current->countdown_ == -1;
    if (arrives && fault != Fault::kFullDisk) {
      pwrite64(descriptor, data, current->random_() % (size / kBlockBytes + 1) * kBlockBytes,
               offset);
    }
    errno = fault == Fault::kFullDisk ? ENOSPC : EIO;
    return -1;
  }

 private:
  static constexpr int kSectorBytes = 512, kBlockBytes = 4096;

  struct File {
    std::string durable;
    std::vector<std::pair<size_t, std::string>> unsynced;  // Each within one sector.
  };
  struct Handle {
    sqlite3_io_methods methods;
    const sqlite3_io_methods* real;
    File* file;
  };

  static inline FaultyVfs* current = nullptr;

  // Counts an operation, and gives the fault that it meets.
  std::optional<Fault> Step() { return countdown_-- > 0 ? std::nullopt : fault_; }
  bool IsOff() const { return countdown_ < 0 && fault_ == Fault::kPowerCut; }

  void Settle(File& file, bool whole) {
    const bool arrived = whole || random_() % 3 == 0;
    for (const auto& [offset, bytes] : file.unsynced) {
      if (!arrived && random_() % 2 == 0) continue;
      file.durable.resize(std::max(file.durable.size(), offset + bytes.size()));
      file.durable.replace(offset, bytes.size(), bytes);
    }
    file.unsynced.clear();
  }

  static int Open(sqlite3_vfs*, const char* path, sqlite3_file* opened, int flags, int* out) {
    const int code = current->real_->xOpen(current->real_, path, opened, flags, out);
    if (code != SQLITE_OK || path == nullptr) return code;
    const auto [entry, is_new] = current->files_.try_emplace(path);
    if (is_new) {
      std::ostringstream bytes;
      bytes << std::ifstream(path, std::ios::binary).rdbuf();
      entry->second.durable = bytes.str();
    }
    Handle& handle = current->handles_[opened];
    handle = {*opened->pMethods, opened->pMethods, &entry->second};
    handle.methods.xWrite = Write;
    handle.methods.xSync = Sync;
    opened->pMethods = &handle.methods;
    return code;
  }

  static int Delete(sqlite3_vfs*, const char* path, int sync_directory) {
    if (current->IsOff()) return SQLITE_IOERR_DELETE;
    current->files_.erase(path);
    return current->real_->xDelete(current->real_, path, sync_directory);
  }

  static int Write(sqlite3_file* opened, const void* data, int size, sqlite3_int64 offset) {
    const std::optional<Fault> fault = current->Step();
    if (fault == Fault::kFullDisk) return SQLITE_FULL;
    if (fault && fault != Fault::kFailedSync) return SQLITE_IOERR_WRITE;
    const Handle& handle = current->handles_.at(opened);
    std::string_view rest(static_cast<const char*>(data), size);
    for (size_t at = offset; !rest.empty();) {
      const std::string_view part = rest.substr(0, kSectorBytes - at % kSectorBytes);
      handle.file->unsynced.emplace_back(at, part);
      at += part.size();
      rest.remove_prefix(part.size());
    }
    return handle.real->xWrite(opened, data, size, offset);
  }

  // As on Linux, what a failed sync has not written is not tried again by the next.
  static int Sync(sqlite3_file* opened, int /*flags*/) {
    const std::optional<Fault> fault = current->Step();
    if (fault == Fault::kPowerCut) return SQLITE_IOERR_FSYNC;
    current->Settle(*current->handles_.at(opened).file, fault != Fault::kFailedSync);
    return fault == Fault::kFailedSync ? SQLITE_IOERR_FSYNC : SQLITE_OK;
  }

  sqlite3_vfs* const real_ = sqlite3_vfs_find(nullptr);
  sqlite3_vfs vfs_ = *real_;
  std::mt19937 random_;
  std::map<std::string, File> files_;
  std::map<sqlite3_file*, Handle> handles_;
  std::optional<Fault> fault_;
  int countdown_ = 0;
};

}  // namespace threescore
