#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <unordered_map>

#include "engine/commands/command.h"

namespace threescore {

// The last few short queries of a session, by their text, so that one which a client sends again
// and again is as quick as if it had been prepared.
class RecentQueries {
 public:
  struct Entry {
    std::shared_ptr<const Script> script;
    std::shared_ptr<KeptPlan> kept_plan;  // Null unless the script is one query.
  };

  // Null if it is not among them.
  const Entry* Find(std::string_view text);
  // May forget others, or not keep this one.
  Entry Add(std::shared_ptr<const Script> script);

 private:
  struct Kept {
    Entry entry;
    bool repeated = false;  // Since room was last made.
  };

  std::unordered_map<std::string_view, Kept> by_text_;
};

}  // namespace threescore
