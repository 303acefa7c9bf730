// The certificate that a server makes for itself, unless it is given one.
#pragma once

#include <filesystem>
#include <string>

namespace threescore::server {

struct CertificateFiles {
  std::filesystem::path chain, key;  // Both in PEM.
};

// server.crt and server.key in the data directory. If there is no certificate, it first makes a
// key and a self-signed one, for this machine's name and addresses and for `listen_host`.
CertificateFiles OwnCertificate(const std::filesystem::path& data_directory,
                                const std::string& listen_host);

}  // namespace threescore::server
