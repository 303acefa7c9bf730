#include "engine/catalog/commit_log.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <span>
#include <system_error>
#include <utility>

#include "engine/base/error.h"
#include "engine/storage/file_format.h"

namespace threescore {
namespace {

constexpr size_t kBlockBytes = 4096;

struct alignas(kBlockBytes) Block {
  char bytes[kBlockBytes];
};

struct Header {
  uint64_t checksum = 0;  // Of all that follows it.
  uint64_t generation = 0, bytes = 0;
};

size_t BlocksFor(size_t payload_bytes) {
  return (sizeof(Header) + payload_bytes + kBlockBytes - 1) / kBlockBytes;
}

uint64_t ChecksumOf(const char* record, size_t payload_bytes) {
  constexpr size_t kSkipped = sizeof(Header::checksum);
  return Chunk::Of({record + kSkipped, sizeof(Header) - kSkipped + payload_bytes}).checksum;
}

[[noreturn]] void ThrowErrno(const std::string& path) {
  const int code = errno;
  throw SqlError(code == ENOSPC || code == EDQUOT ? SqlState::kDiskFull : SqlState::kIoError,
                 "could not use commit log \"{}\": {}", path,
                 std::generic_category().message(code));
}

void WriteBlocks(int descriptor, std::span<const Block> blocks, size_t offset,
                 const std::string& path) {
  for (std::span rest = std::as_bytes(blocks); !rest.empty();) {
    const ssize_t written =
        TEMP_FAILURE_RETRY(pwrite(descriptor, rest.data(), rest.size(), offset));
    if (written < 0) ThrowErrno(path);
    rest = rest.subspan(written);
    offset += written;
  }
}

}  // namespace

CommitLog::~CommitLog() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::vector<std::string> CommitLog::Read(uint64_t generation) const {
  const int descriptor = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0 && errno == ENOENT) return {};
  if (descriptor < 0) ThrowErrno(path_);
  const absl::Cleanup closing = [descriptor] { close(descriptor); };
  std::string log(kBytes, '\0');
  for (size_t done = 0; done < kBytes;) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, &log[done], kBytes - done));
    if (count < 0) ThrowErrno(path_);
    done = count == 0 ? kBytes : done + count;
  }

  std::vector<std::string> payloads;
  for (size_t at = 0, expected = 0; at < kBytes; at += kBlockBytes) {
    Header header;
    std::memcpy(&header, &log[at], sizeof header);
    if (header.generation != generation || header.bytes > kBytes - at - sizeof header ||
        header.checksum != ChecksumOf(&log[at], header.bytes)) {
      continue;
    }
    if (at != expected) {
      throw SqlError(SqlState::kDataCorrupted, "the metastore's commit log \"{}\" is damaged",
                     path_);
    }
    payloads.push_back(log.substr(at + sizeof header, header.bytes));
    expected += BlocksFor(header.bytes) * kBlockBytes;
  }
  return payloads;
}

void CommitLog::Begin(uint64_t generation) {
  generation_ = generation;
  end_ = 0;
}

bool CommitLog::HasRoomFor(std::string_view payload) const {
  return end_ + BlocksFor(payload.size()) * kBlockBytes <= kBytes;
}

void CommitLog::Append(std::string_view payload) {
  std::vector<Block> blocks(BlocksFor(payload.size()));
  char* const record = reinterpret_cast<char*>(blocks.data());
  const Header header{.generation = generation_, .bytes = payload.size()};
  std::memcpy(record, &header, sizeof header);
  payload.copy(record + sizeof header, payload.size());
  const uint64_t checksum = ChecksumOf(record, payload.size());
  std::memcpy(record, &checksum, sizeof checksum);

  const size_t offset = std::exchange(end_, kBytes);
  if (descriptor_ < 0) Create();
  WriteBlocks(descriptor_, blocks, offset, path_);
  end_ = offset + blocks.size() * kBlockBytes;
}

void CommitLog::Create() {
  const int descriptor = open(path_.c_str(), O_WRONLY | O_CREAT | O_DSYNC | O_CLOEXEC, 0600);
  if (descriptor < 0) ThrowErrno(path_);
  absl::Cleanup closing = [descriptor] { close(descriptor); };
  fcntl(descriptor, F_SETFL, O_DIRECT);  // Where it is refused, writes are only slower.
  WriteBlocks(descriptor, std::vector<Block>(kBytes / kBlockBytes), 0, path_);

  const int directory =
      open(std::filesystem::path(path_).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (directory < 0) ThrowErrno(path_);
  const absl::Cleanup closing_directory = [directory] { close(directory); };
  if (fsync(directory) != 0) ThrowErrno(path_);
  std::move(closing).Cancel();
  descriptor_ = descriptor;
}

void CommitLog::Remove() const { unlink(path_.c_str()); }

}  // namespace threescore
