// Tells the session's monitor what a portal and its plans do.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace threescore {

class CommandContext;
class SessionContext;
class SessionMonitor;
class SqlError;
struct PlanSteps;
struct RunHandle;

namespace ast {
struct Statement;
}

// A request that is destroyed before it is finished counts as cancelled.
class TrackedRequest {
 public:
  TrackedRequest() = default;
  TrackedRequest(const TrackedRequest&) = delete;
  TrackedRequest& operator=(const TrackedRequest&) = delete;
  ~TrackedRequest() { Finish(""); }

  // Also enters it. A statement that another one starts, as DECLARE does, is part of that one.
  void Begin(SessionContext& session, const ast::Statement& statement, std::string_view text);
  // An error between these two is the request's.
  void Enter();
  void Leave();
  void Finish(std::string_view tag);

 private:
  std::shared_ptr<SessionMonitor> monitor_;  // Null unless it is under way.
  uint64_t id_ = 0;
};

// Fails the request that is entered. Without one, the text that could not be run becomes one.
void RecordError(SessionContext& session, const SqlError& error);
void RecordRun(const CommandContext& context, const PlanSteps& plan, RunHandle counts,
               bool hides_rows);

}  // namespace threescore
