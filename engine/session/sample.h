#pragma once

#include <string_view>

namespace threescore {

// The statements that fill the database `sample`. They give the same rows on every run.
std::string_view SampleSql();

}  // namespace threescore
