#pragma once

#include <vector>

#include "engine/types/json/json_writer.h"
#include "engine/types/text_form.h"
#include "engine/vector/vector.h"

namespace threescore {

// A vector of any type, made ready to be written as to_json writes it. All its scalars are printed
// at once.
class JsonColumn {
 public:
  JsonColumn(const Type& type, const Vector& vector, const FormatSettings& settings);

  bool IsNull(size_t row) const { return values_.IsNull(row); }
  // Of arrays or records.
  bool is_structured() const { return type_.children != nullptr; }

  // `spacing` is for the outermost array or record.
  void Write(size_t row, JsonWriter& writer, const JsonSpacing& spacing = {}) const;
  // Requires a row that is not NULL. Throws 22023 unless the type is a scalar.
  void WriteKey(size_t row, JsonWriter& writer) const;

 private:
  Type type_;
  Vector values_;  // Of a scalar type other than json and jsonb, the texts.
  std::vector<JsonColumn> children_;
  std::vector<std::string> field_names_;
};

}  // namespace threescore
