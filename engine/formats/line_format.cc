#include "engine/formats/line_format.h"

#include <bit>

#include "engine/formats/line_records.h"
#include "engine/formats/line_scanner.h"

namespace threescore {
namespace {

constexpr size_t kWordBytes = LineScanner::kWordBytes;

class LineFormat final : public RecordFormat {
 public:
  LineFormat(const CopyOptions& options, const FormatSettings& settings)
      : options_(options), settings_(settings), scanner_(options) {}

  size_t Cut(std::string_view gathered, bool at_end) override {
    if (at_end && !line_end_.empty()) return 0;
    // A byte is held back, so that it can be seen what follows a CR.
    const size_t limit = at_end ? gathered.size() : (gathered.size() - 1) / kWordBytes * kWordBytes;
    size_t cut = 0;
    while (scanned_ < limit) {
      const size_t bytes = std::min(limit - scanned_, LineScanner::kStripeBytes);
      for (const LineScanner::Marks& word : scanner_.Scan(gathered.substr(scanned_, bytes))) {
        if (line_end_.empty()) LearnLineEnd(gathered, word.line_feeds | word.returns);
        const uint64_t ends = line_end_.ends_with('\r') ? word.returns : word.line_feeds;
        cut = ends != 0 ? scanned_ + std::bit_width(ends) : cut;
        scanned_ += kWordBytes;
      }
    }
    if (cut > 0) {
      scanner_ = LineScanner(options_);
      scanned_ = 0;
    }
    return cut;
  }

  std::string_view line_end() const override { return line_end_.empty() ? "\n" : line_end_; }

  std::unique_ptr<Records> Split(InputChunk chunk) const override {
    return SplitLines(options_, settings_, std::move(chunk));
  }

 private:
  // The first line says how all must end.
  void LearnLineEnd(std::string_view gathered, uint64_t ends) {
    if (ends == 0) return;
    const std::string_view rest = gathered.substr(scanned_ + std::countr_zero(ends));
    for (const std::string_view line_end : {"\n", "\r", "\r\n"}) {
      if (rest.starts_with(line_end)) line_end_ = line_end;
    }
  }

  const CopyOptions& options_;
  const FormatSettings& settings_;
  LineScanner scanner_;
  size_t scanned_ = 0;
  std::string_view line_end_;  // Fixed before the first chunk is cut.
};

}  // namespace

std::unique_ptr<RecordFormat> MakeLineFormat(const CopyOptions& options,
                                             const FormatSettings& settings) {
  return std::make_unique<LineFormat>(options, settings);
}

}  // namespace threescore
