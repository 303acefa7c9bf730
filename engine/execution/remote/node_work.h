// A compute node's side of a work.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "engine/execution/executor.h"
#include "engine/movement/transport.h"

namespace threescore {

class RunProfile;

// The references must outlive the work.
struct WorkContext {
  const Cluster& cluster;
  Transport& transport;
  const Cancellation& cancellation;
  std::function<void(const SqlError&)> fail;
  IdentitySource& identities;
  std::function<void(std::shared_ptr<const RunProfile>)> keep_profile;
};

// It runs by itself from the moment that it is made.
class NodeWork {
 public:
  virtual ~NodeWork() = default;
  // Requires that it is cancelled and its transport shut. Waits until it has stopped, and returns
  // the body of its kEnded.
  virtual std::string Finish() = 0;
};

}  // namespace threescore
