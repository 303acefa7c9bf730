#include "engine/catalog/data_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "engine/base/error.h"

namespace threescore {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLockName = "threescore.lock";

[[noreturn]] void ThrowErrno(const fs::path& path, int code = errno) {
  throw fs::filesystem_error("", path, std::error_code(code, std::generic_category()));
}

void SyncDirectory(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) ThrowErrno(path);
  const int failure = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  if (failure != 0) ThrowErrno(path, failure);
}

}  // namespace

DataDirectory::DataDirectory(const std::string& path,
                             const std::function<void(const std::string&)>& make_metastore) try
    : path_(fs::absolute(path)) {
  if (fs::create_directories(path_)) {
    fs::permissions(path_, fs::perms::owner_all);
    SyncDirectory(path_ / "..");
  }
  RequireWarehouseOrEmpty();
  Lock();
  if (fs::exists(metastore_path())) return;

  SyncDirectory(path_);
  const fs::path scratch = path_ / "new";
  fs::remove_all(scratch);
  fs::create_directory(scratch);
  const fs::path metastore = scratch / kMetastoreName;
  make_metastore(metastore);
  // It holds password verifiers.
  fs::permissions(metastore, fs::perms::owner_read | fs::perms::owner_write);
  fs::rename(metastore, metastore_path());
  fs::remove_all(scratch);
  SyncDirectory(path_);
} catch (const fs::filesystem_error& error) {
  throw SqlError(SqlState::kIoError, "could not use data directory \"{}\": {}", path,
                 error.code().message());
}

void DataDirectory::RequireWarehouse(const std::string& path) {
  std::error_code error;
  if (fs::exists(fs::path(path) / kMetastoreName, error) || error) return;  // Opening reports that.
  throw SqlError(SqlState::kObjectNotInPrerequisiteState, "directory \"{}\" holds no warehouse",
                 path);
}

void DataDirectory::RequireWarehouseOrEmpty() const {
  if (fs::exists(metastore_path())) return;
  if (fs::exists(path_ / kRestoringName)) {
    throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                   "the restore to \"{}\" has not finished", path_.string())
        .Hint("If it was interrupted, run it again.");
  }
  if (fs::exists(path_ / kLockName)) {
    if (!fs::exists(files_path())) return;  // Its creation was cut short.
    throw SqlError(SqlState::kDataCorrupted, "metastore \"{}\" is missing", metastore_path());
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    if (entry.path().filename() == "lost+found") continue;
    throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                   "directory \"{}\" is not empty and holds no warehouse", path_.string())
        .Hint("Give a new or empty directory.");
  }
}

void DataDirectory::Lock() {
  const fs::path path = path_ / kLockName;
  lock_.reset(fopen(path.c_str(), "ae"));
  if (lock_ == nullptr) ThrowErrno(path);
  if (flock(fileno(lock_.get()), LOCK_EX | LOCK_NB) == 0) return;
  if (errno != EWOULDBLOCK) ThrowErrno(path);
  throw SqlError(SqlState::kLockFileExists, "data directory \"{}\" is in use by another server",
                 path_.string());
}

}  // namespace threescore
