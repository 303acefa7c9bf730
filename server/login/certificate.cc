#include "server/login/certificate.h"

#include <absl/strings/str_join.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "engine/base/error.h"
#include "server/log.h"
#include "server/login/openssl.h"
#include "server/machine.h"
#include "server/small_file.h"
#include "server/socket_address.h"

namespace threescore::server {
namespace {

// Clients are given this very certificate to trust, so renewing it would only break them.
constexpr int kValidDays = 3650;
constexpr int kSerialBits = 127;

void Require(bool succeeded) {
  if (succeeded) return;
  throw SqlError(SqlState::kInternalError, "could not make a certificate: {}", TakeOpenSslError());
}

std::string AlternativeNames(const std::string& listen_host) {
  std::set<std::string> names = {"DNS:localhost", "IP:127.0.0.1", "IP:::1"};
  const std::string host_name = HostName();
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '.'; };
  if (!host_name.empty() && std::ranges::all_of(host_name, fits)) names.insert("DNS:" + host_name);
  std::vector<std::string> hosts = MachineHosts();
  if (!IsWildcard(listen_host)) hosts.push_back(listen_host);
  for (const std::string& host : hosts) names.insert("IP:" + host.substr(0, host.find('%')));
  return absl::StrJoin(names, ",");
}

OpenSslPtr<X509, X509_free> SelfSigned(EVP_PKEY* key, const std::string& listen_host) {
  OpenSslPtr<X509, X509_free> certificate(X509_new());
  X509* const x509 = certificate.get();
  const OpenSslPtr<BIGNUM, BN_free> serial(BN_new());
  Require(x509 != nullptr && serial != nullptr && X509_set_version(x509, X509_VERSION_3) == 1 &&
          BN_rand(serial.get(), kSerialBits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
          BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(x509)) != nullptr);
  // From yesterday, for a client whose clock is behind.
  Require(X509_time_adj_ex(X509_getm_notBefore(x509), -1, 0, nullptr) != nullptr &&
          X509_time_adj_ex(X509_getm_notAfter(x509), kValidDays, 0, nullptr) != nullptr);
  // Its own name, so that a client can trust those of several servers from one file.
  const std::string common_name = "Threescore " + RandomToken();
  X509_NAME* const subject = X509_get_subject_name(x509);
  Require(X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC,
                                     reinterpret_cast<const unsigned char*>(common_name.c_str()),
                                     -1, -1, 0) == 1 &&
          X509_set_issuer_name(x509, subject) == 1 && X509_set_pubkey(x509, key) == 1);

  X509V3_CTX context{};
  X509V3_set_ctx(&context, x509, x509, nullptr, nullptr, 0);
  const std::pair<int, std::string> extensions[] = {
      {NID_basic_constraints, "critical,CA:FALSE"},
      {NID_ext_key_usage, "serverAuth"},
      {NID_subject_key_identifier, "hash"},
      {NID_subject_alt_name, AlternativeNames(listen_host)}};
  for (const auto& [id, value] : extensions) {
    const OpenSslPtr<X509_EXTENSION, X509_EXTENSION_free> extension(
        X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()));
    Require(extension != nullptr && X509_add_ext(x509, extension.get(), -1) == 1);
  }
  Require(X509_sign(x509, key, EVP_sha256()) > 0);
  return certificate;
}

void WritePem(const std::filesystem::path& file, const auto& write) {
  const OpenSslPtr<BIO, BIO_free> memory(BIO_new(BIO_s_mem()));
  Require(memory != nullptr && write(memory.get()) == 1);
  char* text = nullptr;
  const size_t size = BIO_get_mem_data(memory.get(), &text);
  WriteSmallFile(file, {text, size - 1});  // It adds the newline again.
}

}  // namespace

CertificateFiles OwnCertificate(const std::filesystem::path& data_directory,
                                const std::string& listen_host) {
  CertificateFiles files{data_directory / "server.crt", data_directory / "server.key"};
  if (std::filesystem::exists(std::filesystem::symlink_status(files.chain))) return files;

  const OpenSslPtr<EVP_PKEY, EVP_PKEY_free> key(EVP_EC_gen("P-256"));
  Require(key != nullptr);
  const auto certificate = SelfSigned(key.get(), listen_host);
  // The certificate last, so that a start that is cut short leaves no half of a pair in use.
  WritePem(files.key, [&](BIO* out) {
    return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
  WritePem(files.chain, [&](BIO* out) { return PEM_write_bio_X509(out, certificate.get()); });
  Log("made the self-signed certificate {}", files.chain.string());
  return files;
}

}  // namespace threescore::server
