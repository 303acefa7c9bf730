// Runs the SQL/JSON path language on jsonb.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "engine/functions/function.h"
#include "engine/functions/json/path_moments.h"
#include "engine/types/json/json_path.h"
#include "engine/types/json/json_writer.h"

namespace threescore {

namespace regex {
class Regex;
}

// One item of a sequence. A date or time is a string that also knows its type and value.
struct PathItem {
  Jsonb value;
  TypeId moment_type = TypeId::kUnknown;
  int64_t moment = 0;

  bool is_moment() const { return moment_type != TypeId::kUnknown; }
  bool Is(JsonKind kind) const { return value.kind() == kind && !is_moment(); }
};
using PathItems = std::vector<PathItem>;

// Runs one path on one document after another. Not thread safe.
class PathRunner {
 public:
  struct Options {
    std::optional<Jsonb> variables;
    bool silent = false;  // Errors that depend on the document are returned, not thrown.
    bool uses_time_zone = false;
  };

  PathRunner(std::string_view path, const Environment& environment);

  const std::string& text() const { return text_; }

  // Both return false, or nullopt, after an error that `silent` hides. The items last until the
  // next call.
  bool Query(Jsonb document, const Options& options, PathItems& found);
  std::optional<bool> Exists(Jsonb document, const Options& options);

 private:
  enum class Outcome : uint8_t { kFound, kNone, kError };
  enum class Truth : uint8_t { kFalse, kTrue, kUnknown };
  using Steps = std::span<const PathNode>;
  class Sequence;

  // With no `found`, these stop at the first item.
  Outcome Start(Jsonb document, const Options& options, PathItems* found);
  Outcome Evaluate(const PathNode& node, PathItems* found);
  Outcome Follow(Steps steps, const PathItem& item, PathItems* found, bool may_unwrap = true);
  Outcome FollowEach(Steps steps, Jsonb container, PathItems* found, bool may_unwrap = true);
  Outcome FollowAccessor(Steps steps, const PathItem& item, PathItems* found);
  Outcome FollowSubscripts(Steps steps, const PathItem& item, PathItems* found);
  Outcome FollowDescendants(Steps steps, const PathItem& item, uint32_t level, PathItems* found);
  Outcome FollowMethod(Steps steps, const PathItem& item, PathItems* found);
  Outcome FollowMembers(Steps steps, Jsonb object, PathItems* found);
  Outcome EvaluateArithmetic(const PathNode& node, PathItems* found);
  Outcome EvaluateSign(const PathNode& node, PathItems* found);
  // In lax mode an array gives its elements.
  bool EvaluateUnwrapped(const PathNode& node, PathItems& items);
  std::optional<int64_t> EvaluateIndex(const PathNode& node);
  Jsonb Variable(const std::string& name) const;

  Truth Test(const PathNode& predicate);
  Truth TestPairs(const PathNode& predicate);
  Truth TestPair(const PathNode& predicate, const PathItem& left, const PathItem& right);
  bool MatchesPattern(const PathNode& predicate, std::string_view string);

  template <typename... Args>
  Outcome Fail(SqlState state, fmt::format_string<Args...> message, Args&&... args) const;
  // An error that lax mode ignores.
  template <typename... Args>
  Outcome Mismatch(SqlState state, fmt::format_string<Args...> message, Args&&... args) const;
  // Nullopt if compute() throws an error that is hidden.
  template <typename Compute>
  std::optional<PathItem> Attempt(const Compute& compute);

  template <typename Write>
  Jsonb Make(const Write& write);
  PathItem MakeNumber(const Numeric& number);

  const std::string text_;
  const JsonPath path_;
  const Environment& environment_;
  std::unordered_map<const PathNode*, std::shared_ptr<regex::Regex>> patterns_;
  std::string padded_;
  MomentReader moments_;
  std::vector<PathItems> spare_sequences_;
  JsonbBuilder builder_;

  // Of one run.
  Options options_;
  Jsonb root_;
  PathItem current_;
  int64_t last_index_ = 0;
  bool ignores_mismatches_ = false;
  int depth_ = 0;
  std::deque<std::string> made_;
  size_t made_bytes_ = 0;
};

}  // namespace threescore
