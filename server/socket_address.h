// The two ends of a connected socket, as numeric IP addresses. They are empty once it is broken.
#pragma once

#include <string>
#include <string_view>

namespace threescore::server {

std::string LocalHost(int socket);
std::string PeerHost(int socket);

bool IsLoopback(std::string_view numeric_host);
// Whether it stands for every address of the machine.
bool IsWildcard(std::string_view numeric_host);
// Whether the traffic never leaves this machine.
bool StaysOnMachine(int socket);

}  // namespace threescore::server
