// The stored form of a query's syntax tree. Kept apart because the templates are slow to compile.
#include "engine/base/serial.h"
#include "engine/parser/ast_query.h"

namespace threescore::ast {

std::string QueryToBytes(const Query& query) {
  ByteWriter writer;
  writer.Write(query);
  return writer.Finish();
}

QueryPtr QueryFromBytes(std::string_view bytes) {
  return std::make_shared<Query>(ByteReader(bytes).Read<Query>());
}

}  // namespace threescore::ast
