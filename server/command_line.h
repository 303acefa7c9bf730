#pragma once

#include <variant>

#include "server/serve.h"

namespace threescore::server {

using ExitCode = int;

// Reads the flags and the file that --config names; the flags win. Gives an exit code where it has
// printed the help, the version or a mistake.
std::variant<ServeOptions, ExitCode> ParseCommandLine(int argc, const char* const* argv);

}  // namespace threescore::server
