// Numeric IP addresses. Those of a connected socket are empty once it is broken.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace threescore::server {

std::string LocalHost(int socket);
std::string PeerHost(int socket);
int PeerPort(int socket);
// Those of this machine's interfaces.
std::vector<std::string> MachineHosts();
// The numeric form of "localhost" or an IP address. Throws F0000 for anything else.
std::string ListenHost(std::string_view address);

bool IsLoopback(std::string_view numeric_host);
// Whether it stands for every address of the machine.
bool IsWildcard(std::string_view numeric_host);
// Whether the traffic never leaves this machine.
bool StaysOnMachine(int socket);

}  // namespace threescore::server
