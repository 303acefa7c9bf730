#pragma once

#include <memory>
#include <string_view>

#include "engine/formats/copy_options.h"
#include "engine/formats/record_format.h"
#include "engine/types/text_form.h"

namespace threescore {

// Splits a chunk of text or CSV into lines and fields, by PostgreSQL's rules and with its errors.
// Every line must end with its `line_end`, except the stream's last. The result borrows the
// arguments.
std::unique_ptr<Records> SplitLines(const CopyOptions& options, const FormatSettings& settings,
                                    InputChunk chunk);

}  // namespace threescore
