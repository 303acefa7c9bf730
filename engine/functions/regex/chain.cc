#include "engine/functions/regex/chain.h"

#include <algorithm>

#include "engine/functions/vector_strings.h"

namespace threescore::regex {

std::optional<Chain> Chain::Of(const Syntax& syntax) {
  constexpr size_t kMaxTerms = 200;
  Chain chain;
  if (syntax.terms.size() > kMaxTerms || !chain.Append(syntax, *syntax.root) ||
      !chain.LeavesNoChoice()) {
    return std::nullopt;
  }
  const auto lead = std::ranges::find_if(chain.links_, [](const Link& link) {
    return link.kind != Link::Kind::kOpen && link.kind != Link::Kind::kClose;
  });
  if (lead == chain.links_.end()) return std::nullopt;
  chain.lead_ = lead - chain.links_.begin();
  return chain;
}

bool Chain::Append(const Syntax& syntax, const Term& term) {
  using enum Term::Kind;
  if (term.preference == Preference::kShortest) return false;
  if (term.kind == kCharacter || (term.kind == kRepeat && term.part().kind == kCharacter)) {
    AppendClass(syntax.sets[(term.kind == kRepeat ? term.part() : term).index], term.min, term.max);
    return true;
  }
  if (term.kind == kTextStart || term.kind == kTextEnd) {
    // A class could give way to a start that comes after it.
    if (term.kind == kTextStart && std::ranges::count(links_, Link::Kind::kClass, &Link::kind) > 0)
      return false;
    links_.push_back({term.kind == kTextStart ? Link::Kind::kTextStart : Link::Kind::kTextEnd});
    return true;
  }
  if (term.kind != kSequence && term.kind != kGroup) return false;
  const auto group = static_cast<size_t>(term.index);
  if (term.kind == kGroup) links_.push_back({.kind = Link::Kind::kOpen, .group = group});
  if (!std::ranges::all_of(term.parts, [&](const Term* part) { return Append(syntax, *part); }))
    return false;
  if (term.kind == kGroup) links_.push_back({.kind = Link::Kind::kClose, .group = group});
  return true;
}

void Chain::AppendClass(const CharacterSet& set, size_t min, size_t max) {
  Link link{.kind = Link::Kind::kClass, .min = min, .max = max};
  for (char32_t c = 0; c <= kLastAscii; ++c) link.starts_with[c] = set.Contains(c);
  if (min == 1 && max == 1 && std::ranges::count(link.starts_with, true) == 1) {
    link.kind = Link::Kind::kLiteral;
    link.literal = static_cast<char>(set.ranges()[0].first);
    if (!links_.empty() && links_.back().kind == link.kind)
      return void(links_.back().literal += link.literal);
  }
  links_.push_back(std::move(link));
}

bool Chain::LeavesNoChoice() const {
  std::array<bool, 128> may_follow{};
  for (auto link = links_.rbegin(); link != links_.rend(); ++link) {
    for (size_t c = 0; c < may_follow.size(); ++c) {
      if (link->min < link->max && link->starts_with[c] && may_follow[c]) return false;
      may_follow[c] = link->starts_with[c] || (link->min == 0 && may_follow[c]);
    }
  }
  return true;
}

size_t Chain::NextStart(std::string_view text, size_t from) const {
  constexpr size_t kNone = std::string_view::npos;
  const Link& lead = links_[lead_];
  if (from > text.size()) return kNone;
  if (lead.kind == Link::Kind::kTextStart) return from == 0 ? 0 : kNone;
  if (lead.kind == Link::Kind::kLiteral) {
    const size_t found = QuickFind(text.substr(from), lead.literal);
    return found == kNone ? kNone : from + found;
  }
  if (lead.min == 0) return from;
  while (from < text.size() && !lead.starts_with[text[from]]) ++from;
  return from < text.size() ? from : kNone;
}

bool Chain::MatchesAt(std::string_view text, size_t start, std::span<Stretch> groups) const {
  size_t at = start;
  for (const Link& link : links_) {
    if (link.kind == Link::Kind::kLiteral) {
      if (!text.substr(at).starts_with(link.literal)) return false;
      at += link.literal.size();
    } else if (link.kind == Link::Kind::kClass) {
      const size_t first = at, limit = std::min(text.size(), at + link.max);
      while (at < limit && link.starts_with[text[at]]) ++at;
      if (at - first < link.min) return false;
    } else if (link.kind <= Link::Kind::kClose) {
      (link.kind == Link::Kind::kOpen ? groups[link.group].begin : groups[link.group].end) = at;
    } else if (at != (link.kind == Link::Kind::kTextStart ? 0 : text.size())) {
      return false;
    }
  }
  groups[0] = {start, at};
  return true;
}

}  // namespace threescore::regex
