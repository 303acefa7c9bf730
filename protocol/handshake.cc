#include "protocol/handshake.h"

#include <fmt/core.h>

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "protocol/crypto.h"
#include "protocol/scram.h"

namespace threescore::protocol {
namespace {

// These stand where a startup message has its protocol version.
constexpr int32_t kCancelRequest = 1234 << 16 | 5678;
constexpr int32_t kSslRequest = 1234 << 16 | 5679;
constexpr int32_t kGssEncryptionRequest = 1234 << 16 | 5680;

constexpr size_t kMaxSaslMessageBytes = 1024;
constexpr size_t kNonceBytes = 18;

struct Opening {
  int32_t code;
  Fields fields;
};

// The first packet that does not ask for encryption. Each kind may be asked for once.
Opening ReadOpening(MessageReader& in, MessageWriter& out) {
  std::set<int32_t> not_yet_refused = {kSslRequest, kGssEncryptionRequest};
  while (true) {
    Fields fields = in.OpeningPacket();
    const int32_t code = fields.Int32();
    if (not_yet_refused.erase(code) == 0) return {code, fields};
    out.RefuseEncryption();
    out.Flush();
  }
}

struct Startup {
  std::string user, database;
  NamedValues settings;
  std::vector<std::string> protocol_options;
};

Startup ParseStartup(Fields fields) {
  if (!fields.rest().ends_with('\0')) {
    throw Error(kProtocolViolation,
                "invalid startup packet layout: expected terminator as last byte");
  }
  Startup startup;
  for (std::string_view name = fields.String(); !name.empty(); name = fields.String()) {
    const std::string_view value = fields.String();
    if (name == "user") {
      startup.user = value;
    } else if (name == "database") {
      startup.database = value;
    } else if (name.starts_with("_pq_.")) {
      startup.protocol_options.emplace_back(name);
    } else {
      startup.settings.emplace_back(name, value);
    }
  }
  fields.End();
  if (startup.user.empty()) {
    throw Error(kInvalidAuthorization, "no PostgreSQL user name specified in startup packet");
  }
  if (startup.database.empty()) startup.database = startup.user;
  return startup;
}

Fields Ask(MessageReader& in, MessageWriter& out, Authentication step, std::string_view data) {
  out.Authenticate(step, data);
  out.Flush();
  if (const uint8_t type = in.NextType(); type != 'p') {
    throw Error(kProtocolViolation,
                fmt::format("expected SASL response, got message type {}", type));
  }
  return in.Body(kMaxSaslMessageBytes);
}

void CheckPassword(MessageReader& in, MessageWriter& out, std::string_view user,
                   std::string_view verifier) {
  ScramExchange exchange(verifier, ToBase64(RandomBytes(kNonceBytes)));
  const std::string mechanisms = std::string(kScramMechanism) + '\0' + '\0';
  Fields initial = Ask(in, out, Authentication::kSasl, mechanisms);
  if (initial.String() != kScramMechanism) {
    throw Error(kProtocolViolation, "client selected an invalid SASL authentication mechanism");
  }
  // A client may hold its first message back until it gets an empty challenge.
  const int32_t length = initial.Int32();
  const std::string_view client_first =
      length == -1 ? Ask(in, out, Authentication::kSaslContinue, "").rest() : initial.Bytes(length);
  initial.End();

  const std::string challenge = exchange.Challenge(client_first);
  const std::optional<std::string> signature =
      exchange.Verify(Ask(in, out, Authentication::kSaslContinue, challenge).rest());
  if (!signature) {
    throw Error(kInvalidPassword,
                fmt::format("password authentication failed for user \"{}\"", user));
  }
  out.Authenticate(Authentication::kSaslFinal, *signature);
}

}  // namespace

std::optional<NamedValues> Handshake(MessageReader& in, MessageWriter& out, Backend& backend) {
  auto [code, fields] = ReadOpening(in, out);
  if (code == kCancelRequest) {
    const CancelKey key{.id = fields.Int32(), .secret = fields.Int32()};
    fields.End();
    backend.Cancel(key);
    return std::nullopt;
  }
  if (code >> 16 != kProtocolVersion >> 16) {
    throw Error(kFeatureNotSupported,
                fmt::format("unsupported frontend protocol {}.{}: server supports 3.0 to 3.0",
                            static_cast<uint32_t>(code) >> 16, code & 0xFFFF));
  }
  Startup startup = ParseStartup(fields);
  if (code != kProtocolVersion || !startup.protocol_options.empty()) {
    out.NegotiateProtocolVersion(startup.protocol_options);
  }
  if (const std::optional<std::string> verifier = backend.VerifierFor(startup.user)) {
    CheckPassword(in, out, startup.user, *verifier);
  }
  out.Authenticate(Authentication::kOk);
  startup.settings.emplace_back("user", startup.user);
  startup.settings.emplace_back("database", startup.database);
  return std::move(startup.settings);
}

}  // namespace threescore::protocol
