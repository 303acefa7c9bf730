// The program as a client of a running server. Failures throw what libpq or the server says.
#pragma once

#include <libpq-fe.h>

#include <memory>
#include <string>

#include "server/admin.h"

namespace threescore::server {

using Connection = std::unique_ptr<PGconn, decltype(&PQfinish)>;
using Rows = std::unique_ptr<PGresult, decltype(&PQclear)>;

Connection Connect(const ConnectionOptions& options);
Rows Run(const Connection& connection, const std::string& sql, bool binary = false);

}  // namespace threescore::server
