// Values as PostgreSQL prints and reads them, in text and in the wire protocol's binary form.
#pragma once

#include <string>
#include <string_view>
#include <tuple>

#include "engine/types/value.h"

namespace threescore {

// The session's settings that change how values are printed or read.
struct FormatSettings {
  std::string time_zone = "UTC";
  int extra_float_digits = 1;

  static auto Fields(auto& self) { return std::tie(self.time_zone, self.extra_float_digits); }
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
