#include "engine/session/recent_queries.h"

#include <utility>

#include "engine/commands/kept_plan.h"

namespace threescore {
namespace {

constexpr size_t kMaxQueries = 32;
constexpr size_t kMaxTextBytes = 2048;

}  // namespace

const RecentQueries::Entry* RecentQueries::Find(std::string_view text) {
  const auto found = text.size() <= kMaxTextBytes ? by_text_.find(text) : by_text_.end();
  if (found == by_text_.end()) return nullptr;
  found->second.repeated = true;
  return &found->second.entry;
}

RecentQueries::Entry RecentQueries::Add(std::shared_ptr<const Script> script) {
  if (script->text.size() > kMaxTextBytes || script->statements.size() != 1 ||
      script->statements[0].As<ast::Query>() == nullptr) {
    return {std::move(script)};
  }
  while (by_text_.size() >= kMaxQueries) {
    for (auto kept = by_text_.begin(); kept != by_text_.end();) {
      kept = std::exchange(kept->second.repeated, false) ? std::next(kept) : by_text_.erase(kept);
    }
  }
  Entry entry{std::move(script), std::make_shared<KeptPlan>()};
  by_text_.emplace(entry.script->text, Kept{entry});
  return entry;
}

}  // namespace threescore
