#include "server/cluster/pool_messages.h"

#include "engine/base/serial.h"

namespace threescore::server {

void Tell(Link& link, const PoolMessage& message) {
  ByteWriter writer;
  writer.Write(message);
  link.Send(Lane::kPool, std::make_shared<const std::string>(writer.Finish()));
}

PoolMessage ReadPoolMessage(std::string_view bytes) {
  return ByteReader(bytes).Read<PoolMessage>();
}

}  // namespace threescore::server
