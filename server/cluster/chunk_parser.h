// The bytes of a link (see link.h): an HTTP head each way, and then a chunk for each message.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/cluster/link.h"

namespace threescore::server {

inline constexpr size_t kMaxLinkHeadBytes = 1024;
inline constexpr std::string_view kChunkEnd = "\r\n";

std::string FormatHead(std::string_view version, bool request);
// What goes before a message, as kChunkEnd goes after it.
std::string ChunkStart(Lane lane, size_t size);

class ChunkParser {
 public:
  struct Arrival {
    Lane lane = Lane::kEngine;
    NodeMessage message;
  };

  static std::unique_ptr<ChunkParser> Make(bool request);
  virtual ~ChunkParser() = default;

  // Returns how many bytes it has used; the next call must begin with the others, which are at most
  // kMaxLinkHeadBytes. Throws LinkError.
  virtual size_t Feed(std::string_view bytes) = 0;

  std::optional<std::string> version;  // Once the head is whole.
  std::vector<Arrival> arrivals;       // For the caller to take.
};

}  // namespace threescore::server
