#include "engine/execution/profile/run_history.h"

#include <set>

#include "engine/base/serial.h"
#include "engine/execution/remote/dispatcher.h"

namespace threescore {
namespace {

// Each takes up to about a kilobyte.
constexpr size_t kMaxSteps = 8000;

struct WorkCounts {
  WorkId work = 0;
  std::vector<StepCounts> steps;

  static auto Fields(auto& self) { return std::tie(self.work, self.steps); }
};

}  // namespace

void RunHistory::Add(WorkId work, std::shared_ptr<const RunProfile> profile) {
  const std::scoped_lock lock(mutex_);
  for (auto oldest = profiles_.begin(); steps_ > kMaxSteps && oldest != profiles_.end();) {
    const bool is_running = oldest->second.use_count() > 1;
    if (!is_running) steps_ -= oldest->second->step_count();
    oldest = is_running ? std::next(oldest) : profiles_.erase(oldest);
  }
  steps_ += profile->step_count();
  profiles_.emplace(work, std::move(profile));
}

std::string RunHistory::Report(NodeKey self, const std::vector<WorkId>& works) const {
  std::vector<WorkCounts> counts;
  const std::scoped_lock lock(mutex_);
  for (const WorkId work : works) {
    const auto found = profiles_.find(work);
    if (found != profiles_.end()) counts.push_back({work, found->second->Read()});
  }
  ByteWriter writer;
  writer.Write(self);
  writer.Write(counts);
  return writer.Finish();
}

RemoteCounts FetchCounts(Dispatcher& dispatcher, const std::vector<const RunHandle*>& runs) {
  std::vector<WorkId> works;
  std::set<NodeKey> nodes;
  for (const RunHandle* run : runs) {
    if (!run->compute_nodes.empty()) works.push_back(run->work);
    nodes.insert(run->compute_nodes.begin(), run->compute_nodes.end());
  }
  RemoteCounts counts;
  if (works.empty()) return counts;
  ByteWriter question;
  question.Write(works);
  RemoteWork asking(dispatcher, MessageKind::kReport, {{nodes.begin(), nodes.end()}},
                    question.bytes(), nullptr, nullptr);
  for (const std::string& report : asking.AwaitEnd()) {
    ByteReader reader(report);
    const auto node = reader.Read<NodeKey>();
    for (auto& [work, steps] : reader.Read<std::vector<WorkCounts>>()) {
      counts[{work, node}] = std::move(steps);
    }
  }
  return counts;
}

}  // namespace threescore
