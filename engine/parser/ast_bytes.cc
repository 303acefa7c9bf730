// The stored form of an expression's syntax tree. Kept apart because the templates are slow to
// compile.
#include "engine/base/error.h"
#include "engine/base/serial.h"
#include "engine/parser/ast_query.h"

namespace threescore::ast {
namespace {

constexpr uint32_t kVersion = 1;

}  // namespace

std::string ExpressionToBytes(const Expr& expr) {
  ByteWriter writer;
  writer.Write(kVersion);
  writer.Write(expr);
  return writer.Finish();
}

ExprPtr ExpressionFromBytes(std::string_view bytes) {
  ByteReader reader(bytes);
  if (const auto version = reader.Read<uint32_t>(); version != kVersion) {
    throw SqlError(SqlState::kDataCorrupted, "an expression is stored in the unknown format {}",
                   version);
  }
  return std::make_shared<Expr>(reader.Read<Expr>());
}

}  // namespace threescore::ast
