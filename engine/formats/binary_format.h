// PostgreSQL's binary COPY format. Integers are big endian.
//
//   stream := signature flags:i32 size:i32 byte*size tuple* (-1:i16)?
//   tuple  := fields:i16 (size:i32 byte*size | -1:i32)*fields
#pragma once

#include <memory>
#include <string_view>

#include "engine/formats/copy_options.h"
#include "engine/formats/record_format.h"

namespace threescore {

inline constexpr std::string_view kBinarySignature("PGCOPY\n\377\r\n\0", 11);

// `options` must outlive it.
std::unique_ptr<RecordFormat> MakeBinaryFormat(const CopyOptions& options);

}  // namespace threescore
