#include "engine/base/serial.h"
#include "engine/plan/plan.h"
#include "engine/storage/table_design.h"

namespace threescore {

std::string SerializeQuery(const Query& query) {
  ByteWriter writer;
  writer.Write(query);
  return writer.Finish();
}

Query DeserializeQuery(std::string_view bytes) { return ByteReader(bytes).Read<Query>(); }

}  // namespace threescore
