// Proves that both ends of a connection know the cluster secret, and encrypts it.
//
//   both       kNodeMarker, and an offer: a byte that is 1 if this end sees the traffic stay on its
//              machine, and 32 random ones
//   dialler    its proof: the HMAC of its role and both offers
//   listener   its own proof if that was right, or else zeros
//
// Unless both see one machine, TLS 1.3 follows. In place of certificates it has a key derived from
// the secret and the offers, so nobody in between can end it. The secret itself is never sent.
#pragma once

#include <sys/uio.h>

#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

struct ssl_st;

namespace threescore::server {

// No packet of PostgreSQL's begins with this byte, so nodes and clients can share a port.
inline constexpr char kNodeMarker = 60;

struct LinkError : std::runtime_error {
  using std::runtime_error::runtime_error;
};
// The two ends do not belong together, so trying again will not help.
struct LinkRefused : LinkError {
  using LinkError::LinkError;
};

// Works on a connected socket that does not block, and does not own it. Calls throw LinkError, also
// at the end of the stream. Not thread safe, but without encryption one thread may read
// while another writes.
class SecureSocket {
 public:
  SecureSocket(std::string secret, int socket, bool dialled);
  SecureSocket(const SecureSocket&) = delete;
  SecureSocket& operator=(const SecureSocket&) = delete;

  // False until it has had enough input. What it writes fits any socket's buffer.
  bool Handshake();
  bool encrypted() const { return tls_ != nullptr; }

  // Both return 0 if they would block. The next Write must then begin with the same bytes.
  size_t Read(std::span<char> into);
  size_t Write(std::span<const iovec> pieces);

  // For a few bytes at the start, which the socket is sure to take.
  void WriteAll(std::string bytes);

 private:
  bool ExchangeOffers();
  bool ExchangeProofs();
  // Whether the other end has sent that many bytes in all. Reads no more.
  bool HasReceived(size_t bytes);
  std::string Sign(std::string_view purpose) const;
  void StartTls();
  // Returns if OpenSSL only has to wait.
  void ThrowUnlessBlocked(int result) const;

  const std::string secret_;
  const int socket_;
  const bool dialled_;
  const std::string own_offer_;
  std::string received_, other_offer_, tls_key_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
};

}  // namespace threescore::server
