#include "engine/system/node_tree.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

namespace threescore {
namespace {

// In the order of NodeTree::Kind.
constexpr auto kKindNames = std::to_array<std::string_view>(
    {"DEFAULT", "CHECK", "KEYS", "PREDICATE", "USING", "WITHCHECK", "DEFAULTS", "QUERY"});

}  // namespace

std::optional<NodeTree> NodeTree::Parse(std::string_view text) {
  const std::vector<std::string> words = absl::StrSplit(absl::string_view(text.data(), text.size()),
                                                        absl::ByAnyChar("{ }"), absl::SkipEmpty());
  if (words.size() != 5) return std::nullopt;
  const auto* name = std::ranges::find(kKindNames, words[0]);
  NodeTree tree{static_cast<Kind>(name - kKindNames.begin())};
  const bool is_valid = name != kKindNames.end() && absl::SimpleAtoi(words[2], &tree.owner) &&
                        absl::SimpleAtoi(words[4], &tree.part);
  return is_valid ? std::optional(tree) : std::nullopt;
}

std::string NodeTree::ToString() const {
  return fmt::format("{{{} :of {} :part {}}}", kKindNames.at(static_cast<size_t>(kind)), owner,
                     part);
}

}  // namespace threescore
