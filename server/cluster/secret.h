// The cluster secret, by which nodes know each other.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace threescore::server {

inline constexpr char kSecretVariable[] = "THREESCORE_CLUSTER_SECRET";

// The text of `file` if that is named, else of the variable if that is set and not empty. Throws if
// the file is missing, or the secret is short enough to guess.
std::optional<std::string> GivenSecret(const std::filesystem::path& file);

// Where a server that is given none keeps the one that it has made up.
std::filesystem::path SecretFile(const std::filesystem::path& data_directory);

}  // namespace threescore::server
