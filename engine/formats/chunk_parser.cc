#include "engine/formats/chunk_parser.h"

#include <algorithm>

#include "engine/types/typmod.h"

namespace threescore {
namespace {

// Padding can make a batch far larger than its text, and it is charged only once it is made.
size_t BatchRows(const CopyOptions& options) {
  constexpr size_t kPaddingBytes = size_t{16} << 20;
  size_t padded_bytes = 1;
  for (const CopyColumn& column : options.columns) {
    const Type& type = column.type;
    if (type.id == TypeId::kBpchar && type.typmod >= 0) padded_bytes += type.max_length();
  }
  return std::clamp<size_t>(kPaddingBytes / padded_bytes, 1, kBatchRows);
}

class ChunkParser {
 public:
  ChunkParser(const Records& records, const CopyOptions& options, const TableShape& shape,
              const RowRules& rules)
      : records_(records), options_(options), shape_(shape), rules_(rules) {}

  ParsedChunk Parse(MemoryReservation& memory) {
    ParsedChunk parsed{.lines = records_.lines, .ends_data = records_.ends_data};
    const size_t batch_rows = BatchRows(options_);
    for (size_t first = 0; first < records_.rows && !bad_; first += batch_rows) {
      // Columns are read one after another, so a bad row may hide an earlier one: go again.
      for (size_t end = std::min(first + batch_rows, records_.rows); end > first; end = bad_->row) {
        std::optional<StagedRows> rows = Stage(first, end - first);
        if (!rows) continue;
        memory.Grow(rows->bytes);
        parsed.rows.push_back(*std::move(rows));
        break;
      }
    }
    const size_t whole_columns = records_.fault ? records_.fault->whole_columns : 0;
    for (size_t column = 0; column < whole_columns && !bad_; ++column)
      Read(column, records_.rows, 1);
    parsed.fault = records_.fault;
    if (bad_) {
      Place place = records_.Locate(bad_->row, bad_->column, bad_->error);
      parsed.fault = {std::move(bad_->error), std::move(place)};
    }
    return parsed;
  }

 private:
  struct BadRow {
    size_t row;
    std::optional<size_t> column;
    SqlError error;
  };

  // This and the next set `bad_` when they give nothing.
  std::optional<Vector> Read(size_t column, size_t first, size_t count) {
    size_t failed_row = 0;
    try {
      return records_.ReadColumn(column, first, count, &failed_row);
    } catch (const SqlError& error) {
      bad_ = {first + failed_row, column, error};
      return std::nullopt;
    }
  }

  std::optional<StagedRows> Stage(size_t first, size_t count) {
    std::vector<Vector> fields(shape_.fields.size());
    for (size_t column = 0; column < options_.columns.size(); ++column) {
      std::optional<Vector> values = Read(column, first, count);
      if (!values) return std::nullopt;
      fields[options_.columns[column].field] = *std::move(values);
    }
    for (size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].size == 0) fields[i] = Vector::Constant(shape_.fields[i].type, {}, count);
    }
    try {
      if (!rules_.empty()) rules_.Apply(shape_, count, fields);
    } catch (const SqlError& error) {
      // Expressions do not say which row failed, so halve the rows until one is left.
      const size_t half = count / 2;
      if (half == 0 || (Stage(first, half) && Stage(first + half, count - half))) {
        bad_ = {first, std::nullopt, error};
      }
      return std::nullopt;
    }
    size_t failed_row = 0;
    try {
      return StageRows(shape_, Batch(count, std::move(fields)), &failed_row);
    } catch (const SqlError& error) {
      bad_ = {first + failed_row, std::nullopt, error};
      return std::nullopt;
    }
  }

  const Records& records_;
  const CopyOptions& options_;
  const TableShape& shape_;
  const RowRules& rules_;
  std::optional<BadRow> bad_;
};

}  // namespace

ParsedChunk ParseChunk(const Records& records, const CopyOptions& options, const TableShape& shape,
                       const RowRules& rules, MemoryReservation& memory) {
  return ChunkParser(records, options, shape, rules).Parse(memory);
}

}  // namespace threescore
