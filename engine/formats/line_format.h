// COPY's text and CSV formats, which share all but how a field protects its special bytes.
#pragma once

#include <memory>
#include <string_view>

#include "engine/formats/copy_options.h"
#include "engine/formats/record_format.h"
#include "engine/types/text_form.h"

namespace threescore {

// Both arguments must outlive it.
std::unique_ptr<RecordFormat> MakeLineFormat(const CopyOptions& options,
                                             const FormatSettings& settings);

}  // namespace threescore
