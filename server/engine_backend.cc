#include "server/engine_backend.h"

#include <utility>
#include <vector>

#include "engine/session/session.h"
#include "protocol/scram.h"
#include "server/engine_result.h"
#include "server/log.h"
#include "server/password.h"

namespace threescore::server {
namespace {

protocol::Error ToProtocol(const SqlError& error) {
  protocol::Error report(SqlStateCode(error.state()), error.message(), error.detail());
  report.hint = error.hint();
  report.context = error.context();
  if (error.state() == SqlState::kAdminShutdown) report.severity = "FATAL";
  return report;
}

protocol::Description ToProtocol(const Statement& statement) {
  protocol::Description description{.parameter_types = statement.parameter_types};
  if (statement.returns_rows) description.columns = DescribeColumns(statement.columns);
  return description;
}

NoticeHandler Forwarding(protocol::NoticeHandler on_notice) {
  return [on_notice = std::move(on_notice)](std::string_view severity, const SqlError& notice) {
    protocol::Error report = ToProtocol(notice);
    report.severity = severity;
    on_notice(report);
  };
}

class EngineSession final : public protocol::Session {
 public:
  EngineSession(Warehouse& warehouse, SessionRegistry& registry, const NamedValues& startup,
                protocol::NoticeHandler on_notice)
      : session_(warehouse, startup, Forwarding(std::move(on_notice))),
        entry_(registry, session_) {}

  void StartQuery(std::string_view sql) override { session_.StartQuery(sql); }
  protocol::Result* NextResult() override {
    threescore::Result* result = session_.NextResult();
    return result != nullptr ? &result_.emplace(*result, session_) : nullptr;
  }

  void Prepare(std::string_view name, std::string_view sql,
               std::span<const uint32_t> parameter_types) override {
    session_.Prepare(std::string(name), sql, parameter_types);
  }
  void Bind(std::string_view portal, std::string_view statement,
            std::span<const protocol::Parameter> parameters,
            const std::vector<bool>& binary_results) override {
    std::vector<Parameter> converted;
    converted.reserve(parameters.size());
    for (const auto& [bytes, binary] : parameters) converted.push_back({bytes, binary});
    session_.Bind(std::string(portal), std::string(statement), converted, binary_results);
  }
  protocol::Description DescribeStatement(std::string_view name) override {
    return ToProtocol(session_.DescribeStatement(std::string(name)));
  }
  protocol::Description DescribePortal(std::string_view name) override {
    return ToProtocol(session_.DescribePortal(std::string(name)));
  }
  protocol::Result& Execute(std::string_view portal) override {
    return result_.emplace(session_.Execute(std::string(portal)), session_);
  }
  void CloseStatement(std::string_view name) override {
    session_.CloseStatement(std::string(name));
  }
  void ClosePortal(std::string_view name) override { session_.ClosePortal(std::string(name)); }

  void Sync() override {
    result_.reset();
    session_.Sync();
  }
  void Abort() override {
    result_.reset();
    session_.Abort();
  }
  protocol::Error CurrentError() const override {
    const SqlError error = threescore::CurrentError();
    protocol::Error report = ToProtocol(error);
    if (error.offset() >= 0) report.PointAt(session_.error_text(), error.offset());
    if (error.state() == SqlState::kInternalError || error.state() == SqlState::kDataCorrupted) {
      LogWarning(error.message());
    }
    return report;
  }

  char transaction_status() const override {
    return static_cast<char>(session_.transaction_status());
  }
  std::chrono::milliseconds idle_limit() const override { return session_.idle_limit(); }
  NamedValues TakeChangedSettings() override { return session_.TakeChangedSettings(); }
  protocol::CancelKey cancel_key() const override { return entry_.key(); }

 private:
  threescore::Session session_;
  SessionRegistry::Entry entry_;
  std::optional<EngineResult> result_;
};

}  // namespace

std::optional<std::string> EngineBackend::VerifierFor(std::string_view user) {
  if (trust_) return std::nullopt;
  // The superuser's verifier is a secret that lasts across restarts.
  std::string decoy =
      protocol::DecoyVerifier(user, warehouse_.PasswordVerifier(kSuperuser).value_or(""));
  return warehouse_.PasswordVerifier(user).value_or(std::move(decoy));
}

std::unique_ptr<protocol::Session> EngineBackend::OpenSession(const NamedValues& startup,
                                                              protocol::NoticeHandler on_notice) {
  return std::make_unique<EngineSession>(warehouse_, registry_, startup, std::move(on_notice));
}

protocol::Error EngineBackend::CurrentError() { return ToProtocol(threescore::CurrentError()); }

}  // namespace threescore::server
