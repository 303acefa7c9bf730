#include "server/service_manager.h"

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

#include <cstdint>
#include <string>

namespace threescore::server {
namespace {

using std::chrono::microseconds;

// Several may be late before the service manager gives up.
constexpr int kFeedingsPerPeriod = 4;

void Notify(const std::string& state) { sd_notify(/*unset_environment=*/0, state.c_str()); }

}  // namespace

void NotifyStatus(std::string_view status) { Notify(fmt::format("STATUS={}", status)); }

void NotifyReady(std::string_view status) { Notify(fmt::format("READY=1\nSTATUS={}", status)); }

void NotifyReloading() { Notify("RELOADING=1"); }

void NotifyStopping(std::chrono::seconds patience) {
  Notify(fmt::format("STOPPING=1\nSTATUS=stopping\nEXTEND_TIMEOUT_USEC={}",
                     microseconds(patience).count()));
}

void FeedWatchdog() {
  static std::chrono::steady_clock::time_point due;
  const auto now = std::chrono::steady_clock::now();
  uint64_t period = 0;
  if (now < due || sd_watchdog_enabled(/*unset_environment=*/0, &period) <= 0) return;
  due = now + microseconds(period) / kFeedingsPerPeriod;
  Notify("WATCHDOG=1");
}

}  // namespace threescore::server
