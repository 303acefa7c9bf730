#include "engine/functions/regex/re2_program.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

namespace threescore::regex {
namespace {

using enum Term::Kind;

// Writes a tree in RE2's syntax. Which match is preferred makes no difference to whether there is
// one.
struct Re2Writer {
  bool Write(const Term& term) {
    constexpr size_t kMaxBytes = 1 << 20;
    constexpr std::pair<Term::Kind, std::string_view> kConstraints[] = {
        {kTextStart, "\\A"},  {kTextEnd, "\\z"},  {kLineStart, "(?m:^)"},
        {kLineEnd, "(?m:$)"}, {kWordEdge, "\\b"}, {kNoWordEdge, "\\B"}};
    if (text.size() > kMaxBytes) return false;
    if (term.kind >= kBackReference) {
      const auto* found =
          std::ranges::find(kConstraints, term.kind, [](auto pair) { return pair.first; });
      if (found == std::end(kConstraints) || (term.kind >= kWordEdge && last > kLastAscii))
        return false;
      text += found->second;
    } else if (term.kind == kCharacter) {
      WriteSet(syntax.sets[term.index]);
    } else {
      text += "(?:";
      for (const Term* const& part : term.parts) {
        if (term.kind == kChoice && &part != term.parts.data()) text += '|';
        if (!Write(*part)) return false;
      }
      text += ')';
      if (term.kind != kRepeat) return true;
      text += fmt::format("{{{},{}}}", term.min,
                          term.max == Term::kUnbounded ? "" : std::to_string(term.max));
    }
    return true;
  }

  void WriteSet(const CharacterSet& set) {
    std::string ranges;
    for (const CharacterSet::Range range : set.ranges()) {
      if (range.first > last) break;
      ranges += fmt::format("\\x{{{:x}}}-\\x{{{:x}}}", uint32_t{range.first},
                            uint32_t{std::min(range.last, last)});
    }
    text += '[' + (ranges.empty() ? "\\x00" : ranges) + ']';  // No text has a zero byte.
  }

  const Syntax& syntax;
  char32_t last;
  std::string text;
};

}  // namespace

Re2Program::Re2Program(const Syntax& syntax, bool ascii_only) {
  Re2Writer writer{syntax, ascii_only ? kLastAscii : kLastCodePoint};
  if (!writer.Write(*syntax.root)) return;
  RE2::Options options(RE2::Quiet);
  if (ascii_only) options.set_encoding(RE2::Options::EncodingLatin1);
  compiled_ = std::make_unique<RE2>(writer.text, options);
  if (!compiled_->ok()) compiled_.reset();
}

Re2Program::~Re2Program() = default;

bool Re2Program::OccursIn(std::string_view text) const {
  return compiled_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

}  // namespace threescore::regex
