#include "server/password.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "engine/session/warehouse.h"
#include "protocol/crypto.h"
#include "protocol/scram.h"
#include "server/log.h"

namespace threescore::server {
namespace {

constexpr size_t kPasswordBytes = 16;

// In hexadecimal, which needs no escaping in a shell or a URL.
std::string RandomPassword() {
  std::string password;
  for (const unsigned char byte : protocol::RandomBytes(kPasswordBytes)) {
    password += fmt::format("{:02x}", byte);
  }
  return password;
}

// The folder's entry becomes durable with the rest of the new warehouse.
void WritePrivateFile(const std::filesystem::path& path, std::string_view text) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_SYNC | O_CLOEXEC, 0600);
  const bool written = file >= 0 && write(file, text.data(), text.size()) == std::ssize(text);
  const int cause = errno;
  if (file >= 0) close(file);
  if (!written) {
    throw std::system_error(cause, std::generic_category(), "could not write " + path.string());
  }
}

}  // namespace

std::filesystem::path PasswordFile(const std::filesystem::path& data_directory) {
  return data_directory / kPasswordFileName;
}

std::string ChooseFirstPassword(const std::filesystem::path& data_directory) {
  const std::filesystem::path file = PasswordFile(data_directory);
  std::filesystem::remove(file);  // From a first start that was cut short.
  const char* given = std::getenv("THREESCORE_PASSWORD");
  if (given != nullptr && *given != '\0') return protocol::MakeVerifier(given);

  const std::string password = RandomPassword();
  WritePrivateFile(file, password + "\n");
  Log("the password of \"{}\" is in {}", kSuperuser, file.string());
  return protocol::MakeVerifier(password);
}

}  // namespace threescore::server
