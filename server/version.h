#pragma once

#include <string>

namespace threescore::server {

// Such as "0.1.0". Nodes of different versions do not work together.
std::string ProgramVersion();

}  // namespace threescore::server
