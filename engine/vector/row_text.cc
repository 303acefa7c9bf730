#include "engine/vector/row_text.h"

#include "engine/types/text_form.h"
#include "engine/types/utf8.h"

namespace threescore {

std::string DescribeRow(std::span<const Type> types, std::span<const Vector> columns, size_t row) {
  constexpr size_t kShownBytes = 64;
  std::string listed;
  for (size_t i = 0; i < types.size(); ++i) {
    const Value value = columns[i].ValueAt(types[i], row);
    std::string text = value.is_null() ? "null" : "";
    if (!value.is_null()) AppendText(types[i], value, {}, text);
    if (i > 0) listed += ", ";
    listed += ClipToBytes(text, kShownBytes);
    if (text.size() > kShownBytes) listed += "...";
  }
  return listed;
}

}  // namespace threescore
