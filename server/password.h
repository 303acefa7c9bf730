// The superuser's first password.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace threescore::server {

inline constexpr std::string_view kSuperuser = "postgres";

std::filesystem::path PasswordFile(const std::filesystem::path& data_directory);

// Takes THREESCORE_PASSWORD; or if that is unset or empty, makes one up and keeps it in the
// password file, durably and with mode 0600. Returns its verifier.
std::string ChooseFirstPassword(const std::filesystem::path& data_directory);

}  // namespace threescore::server
