#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "engine/formats/copy_options.h"

namespace threescore {

// Finds the structure of text or CSV with SIMD, as a bit for each byte. It starts at the start of a
// line, and carries quotes and escapes over from one call to the next.
class LineScanner {
 public:
  static constexpr size_t kWordBytes = 64;
  static constexpr size_t kStripeBytes = 64 * kWordBytes;

  // Of 64 bytes. Quoted and escaped bytes are data, and so not marked.
  struct Marks {
    uint64_t separators;  // Delimiters and the next two.
    uint64_t line_feeds, returns;
    // At least one bit in each field that is neither plain nor plain within one pair of quotes. In
    // the text format, exactly the backslashes that start an escape.
    uint64_t irregular;
  };

  explicit LineScanner(const CopyOptions& options);

  // Takes at most kStripeBytes, followed by slack; only the last call may take part of a word. The
  // marks are valid until the next call.
  std::span<const Marks> Scan(std::string_view stripe);

  bool in_quotes() const { return quoted_ != 0; }

 private:
  struct Escaped {
    uint64_t escapes, bytes;
  };

  Escaped FindEscaped(uint64_t quotes, uint64_t escapes);

  char delimiter_, quote_, escape_;
  bool is_csv_;
  uint64_t quoted_ = 0;  // All ones or none.
  // What the last byte of the previous word was.
  uint64_t after_separator_ = 1, after_closing_quote_ = 0, after_escape_ = 0;
  std::array<Marks, kStripeBytes / kWordBytes> marks_;
};

}  // namespace threescore
