#pragma once

#include <memory>
#include <string>

#include "tests/sql/runner/client.h"

namespace threescore::sql_test {

// `server` is a connection string, which the PG* variables complete. The database `test` is created
// there, and dropped with the client.
std::unique_ptr<Client> ConnectWithLibpq(const std::string& server);

}  // namespace threescore::sql_test
