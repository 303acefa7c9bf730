// The dates and times that the method .datetime() of a jsonpath makes of strings.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "engine/functions/formatting/date_picture.h"
#include "engine/functions/function.h"

namespace threescore {

struct PathMoment {
  TypeId type;
  int64_t value;
  std::string text;  // As JSON shows it, at the offset that was read.
};

// Keeps the pictures that it has compiled.
class MomentReader {
 public:
  // Throws 22031 unless it is in one of the forms of ISO 8601.
  PathMoment Read(std::string_view text);
  // The picture's fields decide the type.
  PathMoment Read(std::string_view text, std::string_view picture);

 private:
  std::map<std::string, formatting::DatePicture, std::less<>> pictures_;
};

// Negative, zero or positive; nullopt if just one has a date. Throws 0A000 if just one has a time
// zone, unless the session's may be used.
std::optional<int> CompareMoments(const PathMoment& a, const PathMoment& b, bool uses_time_zone,
                                  const Environment& environment);

}  // namespace threescore
