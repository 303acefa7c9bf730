// The file store on a local or shared file system: one directory. No descriptor stays open between
// calls, so the number of files is not limited by the process's.
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <deque>
#include <filesystem>
#include <system_error>

#include "engine/storage/file_store.h"
#include "engine/storage/storage.h"

namespace threescore {
namespace {

namespace fs = std::filesystem;

constexpr int kNewFile = O_WRONLY | O_CREAT | O_EXCL;
constexpr size_t kMostOpenFiles = 32;  // For each thread that writes.

[[noreturn]] void ThrowFileError(std::string_view action, const fs::path& path, int error) {
  SqlState state = SqlState::kIoError;
  if (error == ENOSPC || error == EDQUOT) state = SqlState::kDiskFull;
  if (error == ENOENT) state = SqlState::kUndefinedFile;
  throw SqlError(state, "could not {} \"{}\": {}", action, path.string(),
                 std::generic_category().message(error));
}

class OpenFile {
 public:
  OpenFile(fs::path path, int flags)
      : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0600)) {
    if (descriptor_ < 0) ThrowFileError("open file", path_, errno);
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { ::close(descriptor_); }

  void Write(std::span<const std::string> pieces) {
    std::vector<iovec> parts;
    parts.reserve(pieces.size());
    for (const std::string& piece : pieces) {
      parts.push_back({const_cast<char*>(piece.data()), piece.size()});
    }
    for (std::span rest(parts); !rest.empty();) {
      const int count = static_cast<int>(std::min<size_t>(rest.size(), IOV_MAX));
      const ssize_t written = TEMP_FAILURE_RETRY(::writev(descriptor_, rest.data(), count));
      if (written < 0) ThrowFileError("write to file", path_, errno);
      size_t left = written;
      for (; !rest.empty() && left >= rest.front().iov_len; rest = rest.subspan(1)) {
        left -= rest.front().iov_len;
      }
      if (left > 0) {
        rest.front() = {static_cast<char*>(rest.front().iov_base) + left,
                        rest.front().iov_len - left};
      }
    }
  }

  size_t Read(uint64_t offset, std::span<char> out) {
    size_t done = 0;
    while (done < out.size()) {
      const ssize_t read = TEMP_FAILURE_RETRY(
          ::pread(descriptor_, out.data() + done, out.size() - done, offset + done));
      if (read < 0) ThrowFileError("read file", path_, errno);
      if (read == 0) break;
      done += read;
    }
    return done;
  }

  // Only a hint: Sync() reports any failure.
  void StartSync() { ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

  void Sync() {
    if (::fsync(descriptor_) != 0) ThrowFileError("fsync file", path_, errno);
  }

 private:
  fs::path path_;
  int descriptor_;
};

void SyncDirectory(const fs::path& path) { OpenFile(path, O_RDONLY | O_DIRECTORY).Sync(); }

class DirectoryStore final : public FileStore {
 public:
  explicit DirectoryStore(const std::string& path) : directory_(fs::absolute(path)) {
    std::error_code error;
    if (fs::create_directories(directory_, error)) SyncDirectory(directory_ / "..");
    if (error) ThrowFileError("create directory", directory_, error.value());
  }

  void Write(const std::string& name, std::span<const std::string> pieces) override {
    OpenFile file(directory_ / name, kNewFile);
    file.Write(pieces);
    file.Sync();
    SyncDirectory(directory_);
  }

  // Once all are on their way to the disk, the first sync leaves the others little to do.
  void WriteAll(std::span<const FileContents> files) override {
    while (!files.empty()) {
      std::deque<OpenFile> open;
      for (; !files.empty() && open.size() < kMostOpenFiles; files = files.subspan(1)) {
        open.emplace_back(directory_ / files.front().name, kNewFile).Write(files.front().pieces);
        open.back().StartSync();
      }
      for (OpenFile& file : open) file.Sync();
    }
    SyncDirectory(directory_);
  }

  size_t Read(const std::string& name, uint64_t offset, std::span<char> out) override {
    return OpenFile(directory_ / name, O_RDONLY).Read(offset, out);
  }

  void Remove(const std::string& name) override {
    std::error_code error;
    fs::remove(directory_ / name, error);
    if (error) ThrowFileError("remove file", directory_ / name, error.value());
  }

  std::vector<std::string> List() override {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(directory_, error), end; entry != end;
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    if (error) ThrowFileError("read directory", directory_, error.value());
    return names;
  }

 private:
  fs::path directory_;
};

}  // namespace

std::shared_ptr<FileStore> OpenDirectoryStore(const std::string& path) {
  return std::make_shared<DirectoryStore>(path);
}

}  // namespace threescore
