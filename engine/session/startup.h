#pragma once

#include <string>

#include "engine/commands/client_types.h"

namespace threescore {

// The parameters of a startup message, sorted by what they are for.
struct Startup {
  // Throws 28000 if there is no user, and 42601 for malformed `options`.
  explicit Startup(const NamedValues& parameters);

  std::string user;
  std::string database;  // The user's name, if none is given.
  NamedValues settings;  // Those from `options` first, so that the others win.
};

}  // namespace threescore
