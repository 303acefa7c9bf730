#include "server/small_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "engine/base/error.h"
#include "protocol/crypto.h"

namespace threescore::server {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxFileBytes = 8192;
constexpr size_t kTokenBytes = 16;

class Descriptor {
 public:
  Descriptor(const fs::path& path, int flags)
      : number_(open(path.c_str(), flags | O_CLOEXEC, 0600)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  int number_;
};

SqlError LastError(std::string_view action, const fs::path& path) {
  const std::string cause = std::generic_category().message(errno);
  return {SqlState::kIoError, "could not {} \"{}\": {}", action, path.string(), cause};
}

}  // namespace

std::optional<std::string> ReadSmallFile(const fs::path& path) {
  const Descriptor file(path, O_RDONLY);
  if (!file.is_open() && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  std::string text(kMaxFileBytes, '\0');
  const ssize_t size = file.is_open() ? read(file.get(), text.data(), text.size()) : -1;
  if (size < 0) throw LastError("read", path);
  text.resize(size);
  text.resize(text.find_last_not_of(" \t\r\n") + 1);
  return text;
}

void WriteSmallFile(const fs::path& path, std::string_view text) {
  const fs::path draft = path.string() + ".new";
  const std::string line = fmt::format("{}\n", text);
  const Descriptor folder(fs::absolute(path).parent_path(), O_RDONLY | O_DIRECTORY);
  if (!folder.is_open()) throw LastError("write", path);
  const Descriptor file(draft, O_WRONLY | O_CREAT | O_TRUNC | O_SYNC);
  errno = file.is_open() ? ENOSPC : errno;  // What a short write means.
  if (!file.is_open() || write(file.get(), line.data(), line.size()) != std::ssize(line) ||
      rename(draft.c_str(), path.c_str()) != 0 || fsync(folder.get()) != 0) {
    throw LastError("write", path);
  }
}

std::string RandomToken() {
  std::string token;
  for (const unsigned char byte : protocol::RandomBytes(kTokenBytes)) {
    token += fmt::format("{:02x}", byte);
  }
  return token;
}

}  // namespace threescore::server
