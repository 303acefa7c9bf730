#include "server/password.h"

#include <cstdlib>

#include "engine/session/warehouse.h"
#include "protocol/scram.h"
#include "server/log.h"
#include "server/small_file.h"

namespace threescore::server {

std::filesystem::path PasswordFile(const std::filesystem::path& data_directory) {
  return data_directory / kPasswordFileName;
}

std::string ChooseFirstPassword(const std::filesystem::path& data_directory) {
  const std::filesystem::path file = PasswordFile(data_directory);
  std::filesystem::remove(file);  // From a first start that was cut short.
  const char* given = std::getenv("THREESCORE_PASSWORD");
  if (given != nullptr && *given != '\0') return protocol::MakeVerifier(given);

  const std::string password = RandomToken();
  WriteSmallFile(file, password);
  Log("the password of \"{}\" is in {}", kSuperuser, file.string());
  return protocol::MakeVerifier(password);
}

}  // namespace threescore::server
