// The text forms of json, jsonb and jsonpath. Their binary forms are the same texts, after a
// version byte for jsonb and jsonpath.
#pragma once

#include <string>
#include <string_view>

#include "engine/types/json/json_writer.h"
#include "engine/types/type.h"

namespace threescore {

constexpr bool IsJsonType(TypeId id) {
  return id == TypeId::kJson || id == TypeId::kJsonb || id == TypeId::kJsonPath;
}

// Turns texts into what their type holds. Keeps its buffers from one to the next.
class JsonReader {
 public:
  explicit JsonReader(TypeId type) : type_(type) {}
  // The result lasts until the next call, and no longer than `text`.
  std::string_view Read(std::string_view text);

 private:
  TypeId type_;
  JsonbBuilder builder_;
};

void AppendJsonText(TypeId type, std::string_view held, std::string& out);

std::string ParseJsonBinary(TypeId type, std::string_view bytes);
void AppendJsonBinary(TypeId type, std::string_view held, std::string& out);

}  // namespace threescore
