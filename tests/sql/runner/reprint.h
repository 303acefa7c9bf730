// Tests the deparser with any query, by making a view of it.
#pragma once

#include <string>

#include "tests/sql/runner/client.h"

namespace threescore::sql_test {

// The query as pg_get_viewdef prints it with an empty search path; or `sql` itself, if no view can
// be made of it. If a view of that text prints differently, gives SQL that fails and shows both.
// Leaves the session as it was.
std::string Reprinted(Client& client, const std::string& sql, bool pretty);

}  // namespace threescore::sql_test
