#pragma once

#include <string>

namespace threescore::server {

// The release and the linker's build id, such as "0.1.0+7a3694716d2c". Nodes must agree on both,
// since a plan names functions and steps by their places in one build.
std::string ProgramVersion();

}  // namespace threescore::server
