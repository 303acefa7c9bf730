#include "engine/functions/regex/regex.h"

#include "engine/types/utf8.h"

namespace threescore::regex {
namespace {

using enum Term::Kind;

// Finds the longest run of plain characters that no match can do without.
struct NeedleFinder {
  void Visit(const Term& term) {
    if (term.kind == kSequence || term.kind == kGroup) {
      for (const Term* part : term.parts) Visit(*part);
    } else if (term.kind == kCharacter && IsPlain(syntax.sets[term.index])) {
      AppendCodePoint(syntax.sets[term.index].ranges()[0].first, run);
    } else if (term.kind < kTextStart) {
      EndRun();
      if (term.kind == kRepeat && term.min > 0) Visit(term.part());
      EndRun();
    }
  }

  void EndRun() {
    if (run.size() > longest.size()) longest = run;
    run.clear();
  }

  static bool IsPlain(const CharacterSet& set) {
    return set.ranges().size() == 1 && set.ranges()[0].first == set.ranges()[0].last;
  }

  const Syntax& syntax;
  std::string run, longest;
};

}  // namespace

Regex::Regex(std::string_view pattern, RegexOptions options)
    : syntax_(pattern, options), matcher_(syntax_) {
  NeedleFinder finder{syntax_};
  finder.Visit(*syntax_.root);
  finder.EndRun();
  needle_ = std::move(finder.longest);
}

bool Regex::OccursIn(std::string_view text, const Environment& environment) {
  if (!MayOccurIn(text)) return false;
  // While its positions fit in two words, the matcher is done before RE2 has begun.
  constexpr size_t kShortBytes = 128, kFewTerms = 48;
  const bool is_ascii = masks_.is_ascii(text);
  if (!is_ascii || text.size() >= kShortBytes || syntax_.terms.size() > kFewTerms) {
    std::optional<Re2Program>& program = is_ascii ? for_ascii_ : for_unicode_;
    if (!program) program.emplace(syntax_, is_ascii);
    if (program->exists()) return program->OccursIn(text);
  }
  return matcher_.OccursIn(text, environment);
}

Matcher* Regex::Find(std::string_view text, size_t skipped, bool with_groups,
                     const Environment& environment) {
  if (!MayOccurIn(text)) return nullptr;
  matcher_.Start(text, skipped, environment);
  return matcher_.Next(with_groups) ? &matcher_ : nullptr;
}

}  // namespace threescore::regex
