#include "server/login/gatekeeper.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "engine/session/session.h"
#include "protocol/connection.h"
#include "protocol/scram.h"
#include "server/engine_backend.h"
#include "server/log.h"
#include "server/small_file.h"
#include "server/socket_address.h"

namespace threescore::server {
namespace {

constexpr size_t kReservedSessions = 3;

// It lasts across restarts, as real users' salts do.
std::string DecoySecret(const std::filesystem::path& data_directory) {
  const std::filesystem::path file = data_directory / "login-secret";
  std::string secret = ReadSmallFile(file).value_or("");
  if (secret.empty()) WriteSmallFile(file, secret = RandomToken());
  return secret;
}

std::string_view ValueOf(const protocol::NamedValues& startup, std::string_view name) {
  const auto found = std::ranges::find(startup, name, &protocol::NamedValues::value_type::first);
  return found != startup.end() ? std::string_view(found->second) : "";
}

}  // namespace

// One connection's dealings with the gatekeeper.
class Gatekeeper::Visit final : public protocol::Backend {
 public:
  Visit(Gatekeeper& keeper, ClientSocket& client)
      : keeper_(keeper), client_(client), origin_(client.origin()), policy_(keeper.policy()) {}

  bool OffersTls() const override { return policy_->identity && origin_.over_ip(); }
  std::string_view StartTls() override {
    client_.StartTls(*policy_->identity);
    return policy_->identity->channel_binding();
  }

  std::optional<std::string> VerifierFor(std::string_view user) override {
    user_ = user;
    RequireAdmission();
    if (keeper_.options_.trust || is_owner()) return std::nullopt;
    std::string decoy = protocol::DecoyVerifier(user, keeper_.decoy_secret_);
    return keeper_.warehouse_.PasswordVerifier(user).value_or(std::move(decoy));
  }

  void NotePassword(bool right) override {
    const auto wait = [](std::chrono::milliseconds delay) { std::this_thread::sleep_for(delay); };
    if (!keeper_.throttle_.Judge(origin_.Group(), user_, right, wait)) {
      throw SqlError(SqlState::kTooManyConnections, "too many attempts to log in as user \"{}\"",
                     user_)
          .Hint("Try again in a few seconds.");
    }
    if (!right) failure_ = LoginOutcome::kWrongPassword;
  }

  std::unique_ptr<protocol::Session> OpenSession(const protocol::NamedValues& startup,
                                                 protocol::NoticeHandler on_notice) override {
    std::optional<Health::SessionOpening> opening(std::in_place, keeper_.health_);
    std::unique_ptr<protocol::Session> session = OpenEngineSession(
        keeper_.warehouse_, keeper_.registry_, Capacity(), startup, std::move(on_notice), Link());
    opening.reset();
    session_id_ = session->cancel_key().id;
    keeper_.counters_.logins.Add(LoginOutcome::kOk);
    if (policy_->options.log_logins) {
      LogEvent(LogLevel::kInfo, "login",
               {{"session", *session_id_},
                {"user", user_},
                {"database", ValueOf(startup, "database")},
                {"address", origin_.host},
                {"method", is_owner()               ? "peer"
                           : keeper_.options_.trust ? "trust"
                                                    : "scram"},
                {"tls", client_.tls() ? client_.tls()->version() : "off"},
                {"application", ValueOf(startup, "application_name")}});
    }
    return session;
  }

  // It needs no TLS, since libpq before version 17 never uses any for it.
  void Cancel(protocol::CancelKey key) override {
    if (keeper_.Admits(origin_)) keeper_.registry_.Cancel(key);
  }

  protocol::Error CurrentError() override { return ToProtocol(threescore::CurrentError()); }

  void ReportEnd(const protocol::Error& error) const {
    if (session_id_) {
      if (is_stopping() && error.code == SqlStateCode(SqlState::kAdminShutdown)) return;
      return LogEvent(
          LogLevel::kWarning, "closed a connection",
          {{"session", *session_id_}, {"sqlstate", error.code}, {"reason", error.message}});
    }
    const bool too_many = error.code == SqlStateCode(SqlState::kTooManyConnections);
    keeper_.counters_.logins.Add(too_many ? LoginOutcome::kTooMany : failure_);
    LogEvent(LogLevel::kWarning, "login failed",
             {{"user", user_},
              {"address", origin_.host},
              {"sqlstate", error.code},
              {"reason", error.message}});
  }

 private:
  bool is_stopping() const { return keeper_.health_.phase == Health::Phase::kStopping; }
  bool is_owner() const { return origin_.kind == ClientOrigin::Kind::kOwner; }

  void RequireAdmission() {
    if (!keeper_.Admits(origin_)) {
      failure_ = LoginOutcome::kFirewall;
      const std::string host = origin_.host.substr(0, origin_.host.find('%'));
      throw SqlError(SqlState::kInvalidAuthorizationSpecification,
                     "no firewall rule admits address {}", host)
          .Hint("An administrator can run: EXEC sp_set_firewall_rule 'name', '{0}', '{0}'", host);
    }
    if (origin_.kind == ClientOrigin::Kind::kRemote && policy_->options.tls == "required" &&
        !client_.tls()) {
      failure_ = LoginOutcome::kNoTls;
      throw SqlError(SqlState::kInvalidAuthorizationSpecification,
                     "a client on another machine must use TLS")
          .Hint("Connect with sslmode=verify-full or sslmode=require.");
    }
    if (is_stopping()) {
      throw SqlError(SqlState::kCannotConnectNow, "the database system is shutting down");
    }
  }

  // The owner gets in even if superusers have taken every session.
  size_t Capacity() const {
    const size_t sessions = policy_->options.max_connections;
    if (is_owner()) return sessions + kReservedSessions;
    if (keeper_.warehouse_.IsSuperuser(user_)) return sessions;
    return sessions - std::min(kReservedSessions, sessions / 2);
  }

  ClientLink Link() const {
    ClientLink link{
        .server_settings = {{"port", std::to_string(keeper_.options_.port)},
                            {"max_connections", std::to_string(policy_->options.max_connections)},
                            {"ssl", policy_->identity ? "on" : "off"}},
        .hang_up = [&client = client_] { client.HangUp(); }};
    if (origin_.over_ip()) {
      link.client = {origin_.host, PeerPort(client_.descriptor())};
      link.server = {LocalHost(client_.descriptor()), keeper_.options_.port};
    }
    if (const std::optional<TlsChannel>& tls = client_.tls()) {
      link.tls_version = tls->version();
      link.tls_cipher = tls->cipher();
      link.tls_bits = tls->cipher_bits();
    }
    return link;
  }

  Gatekeeper& keeper_;
  ClientSocket& client_;
  const ClientOrigin& origin_;
  const std::shared_ptr<const Policy> policy_;
  std::string user_;
  LoginOutcome failure_ = LoginOutcome::kOther;
  std::optional<int64_t> session_id_;
};

Gatekeeper::Gatekeeper(Warehouse& warehouse, ServerCounters& counters, Health& health,
                       Options options)
    : warehouse_(warehouse),
      counters_(counters),
      health_(health),
      options_(std::move(options)),
      decoy_secret_(DecoySecret(options_.data_directory)) {}

void Gatekeeper::Configure(const ReloadableOptions& options) {
  auto policy = std::make_shared<Policy>(Policy{options});
  if (options.tls != "off") {
    policy->identity.emplace(options.tls_cert.empty()
                                 ? OwnCertificate(options_.data_directory, options_.listen_host)
                                 : CertificateFiles{options.tls_cert, options.tls_key});
  }
  const std::lock_guard lock(mutex_);
  policy_ = std::move(policy);
}

std::shared_ptr<const Gatekeeper::Policy> Gatekeeper::policy() const {
  const std::lock_guard lock(mutex_);
  return policy_;
}

bool Gatekeeper::Admits(std::string_view host) const {
  return IsLoopback(host) || warehouse_.FirewallAdmits(host);
}

void Gatekeeper::Serve(ClientSocket& client) {
  Visit visit(*this, client);
  if (const std::optional<protocol::Error> error = ServeConnection(client, visit)) {
    visit.ReportEnd(*error);
  }
}

}  // namespace threescore::server
