#include "server/version.h"

namespace threescore::server {

std::string ProgramVersion() { return THREESCORE_VERSION; }

}  // namespace threescore::server
