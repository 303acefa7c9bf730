// What the process tells systemd. Without a service manager, all of it does nothing.
#pragma once

#include <chrono>
#include <string_view>

namespace threescore::server {

// The status is the line that `systemctl status` shows.
void NotifyStatus(std::string_view status);
void NotifyReady(std::string_view status);
// NotifyReady ends it.
void NotifyReloading();
// `patience` is how long stopping may take.
void NotifyStopping(std::chrono::seconds patience);

// Call it a few times a second while the process is healthy, from one thread at a time.
void FeedWatchdog();

}  // namespace threescore::server
