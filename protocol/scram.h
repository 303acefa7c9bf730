// The server's side of SCRAM-SHA-256 (RFC 5802 and RFC 7677), without channel binding.
//
// A verifier is what is stored in place of a password, in PostgreSQL's form, with base64 parts:
//
//   SCRAM-SHA-256$<iterations>:<salt>$<stored key>:<server key>
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace threescore::protocol {

inline constexpr std::string_view kScramMechanism = "SCRAM-SHA-256";

// With a random salt.
std::string MakeVerifier(std::string_view password);
std::string MakeVerifier(std::string_view password, std::string_view salt);

// A verifier that no password matches, for a user who does not exist. Its salt is as steady as a
// real one, so a client without `secret` cannot tell them apart.
std::string DecoyVerifier(std::string_view user, std::string_view secret);

// One login: Challenge, then Verify. Both throw Error for a malformed message.
class ScramExchange {
 public:
  // `server_nonce` is random, printable and without commas.
  ScramExchange(std::string_view verifier, std::string server_nonce);

  // Answers the client's first message.
  std::string Challenge(std::string_view client_first);
  // Answers the client's final message; nullopt if the password is wrong.
  std::optional<std::string> Verify(std::string_view client_final) const;

 private:
  std::string iterations_, salt_base64_, stored_key_, server_key_;
  std::string nonce_;       // The server's; after Challenge, the client's is in front of it.
  std::string header_;      // The start of the first message, which the final one must repeat.
  std::string transcript_;  // What both sides sign, so far.
};

}  // namespace threescore::protocol
