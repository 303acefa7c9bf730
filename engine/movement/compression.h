#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <string_view>

namespace threescore {

// Compresses a work's messages, and rests after one that did not shrink enough. Thread safe.
class MessageCompressor {
 public:
  // A zstd frame, or nullopt if the bytes are better sent as they are.
  std::optional<std::string> Compress(std::string_view bytes);

 private:
  std::atomic<int> messages_to_skip_ = 0;
};

std::string DecompressMessage(std::string_view frame);

}  // namespace threescore
