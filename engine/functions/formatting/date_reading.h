#pragma once

#include <optional>
#include <string_view>

#include "engine/functions/formatting/date_picture.h"

namespace threescore::formatting {

// The parts that a picture has fields for.
struct GivenMoment {
  std::optional<int64_t> date, time;
  std::optional<int64_t> offset;  // In microseconds east.
};

// Reads by the SQL standard's rules, where to_timestamp is lenient: each literal must be there, and
// text and picture must end together.
GivenMoment ReadExactly(std::string_view text, const DatePicture& picture);

}  // namespace threescore::formatting
