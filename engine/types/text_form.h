// Values as PostgreSQL prints and reads them, in text and in the wire protocol's binary form.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <tuple>

#include "engine/types/value.h"

namespace threescore {

class OidNames;

// The two halves of DateStyle, and IntervalStyle.
enum class DateOutput : uint8_t { kIso, kSql, kPostgres, kGerman };
enum class DateOrder : uint8_t { kMdy, kDmy, kYmd };
enum class IntervalOutput : uint8_t { kPostgres, kVerbose, kSqlStandard, kIso8601 };

// What of a session changes how values are printed or read.
struct FormatSettings {
  std::string time_zone = "UTC";
  int extra_float_digits = 1;
  DateOutput date_style = DateOutput::kIso;
  DateOrder date_order = DateOrder::kMdy;
  IntervalOutput interval_style = IntervalOutput::kPostgres;
  bool bytea_escape = false;
  int64_t now = 0;                        // The timestamptz that 'now' and 'today' stand for.
  std::shared_ptr<const OidNames> names;  // Only on the control node. It holds a catalog version.

  static auto Fields(auto& self) {
    return std::tie(self.time_zone, self.extra_float_digits, self.date_style, self.date_order,
                    self.interval_style, self.bytea_escape, self.now);
  }
};

// Both apply the type's typmod as an assignment does. `text` is valid UTF-8.
Value ParseText(const Type& type, std::string_view text, const FormatSettings& settings);
Value ParseBinary(const Type& type, std::string_view bytes);

// Both require a value that is not NULL.
void AppendText(const Type& type, const Value& value, const FormatSettings& settings,
                std::string& out);
void AppendBinary(const Type& type, const Value& value, std::string& out);

// Throws 22021, naming the bytes, unless `text` is UTF-8 without a zero byte.
void ValidateUtf8(std::string_view text);

}  // namespace threescore
