#pragma once

#include <optional>
#include <string>

#include "engine/formats/copy_options.h"
#include "engine/types/text_form.h"
#include "engine/vector/batch.h"

namespace threescore {

// COPY TO: turns rows into the messages of a COPY stream, one for each row.
class CopyEncoder {
 public:
  CopyEncoder(CopyOptions options, FormatSettings settings)
      : options_(std::move(options)), settings_(std::move(settings)) {}

  // The messages before the first row and after the last, if there are any.
  std::optional<std::string> Header() const;
  std::optional<std::string> Trailer() const;

  // Takes the copied columns, in their order. Gives a plain kString vector of lines with their
  // ends.
  Vector Encode(const Batch& rows) const;

 private:
  CopyOptions options_;
  FormatSettings settings_;
};

}  // namespace threescore
