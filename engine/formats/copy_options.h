#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/storage/table.h"

namespace threescore {

namespace ast {
struct Option;
}

enum class CopyDirection : uint8_t { kFrom, kTo };
enum class CopyFormat : uint8_t { kText, kCsv, kBinary };
enum class CopyHeader : uint8_t { kAbsent, kPresent, kMatch };

// One of the columns that a COPY reads or writes.
struct CopyColumn {
  std::string name;
  Type type;
  size_t field = 0;  // Its position in the table or query.
  bool force_quote = false, force_not_null = false, force_null = false;

  static auto Fields(auto& self) {
    return std::tie(self.name, self.type, self.field, self.force_quote, self.force_not_null,
                    self.force_null);
  }
};

// All that a COPY statement says about its data, with the defaults filled in.
struct CopyOptions {
  CopyFormat format = CopyFormat::kText;
  CopyHeader header = CopyHeader::kAbsent;
  char delimiter = '\t', quote = '"', escape = '"';
  std::string null_text = "\\N";
  std::string encoding = "UTF8";    // Of the lines, or of the text in binary values.
  std::vector<CopyColumn> columns;  // In the order of the data.

  static auto Fields(auto& self) {
    return std::tie(self.format, self.header, self.delimiter, self.quote, self.escape,
                    self.null_text, self.encoding, self.columns);
  }
};

// Checks the options and the column list (empty for all columns) as PostgreSQL does. `fields` are
// those of the table, or with an empty `table_name` the columns of a query.
CopyOptions ResolveCopyOptions(CopyDirection direction, std::span<const ast::Option> options,
                               std::span<const std::string> column_list,
                               const std::string& table_name, std::span<const Field> fields,
                               std::string_view client_encoding = "UTF8");

}  // namespace threescore
