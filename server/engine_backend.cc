#include "server/engine_backend.h"

#include <utility>
#include <vector>

#include "server/engine_result.h"
#include "server/log.h"

namespace threescore::server {

protocol::Error ToProtocol(const SqlError& error, const CharacterEncoding& encoding) {
  const auto sent = std::bind_front(&CharacterEncoding::FromUtf8Loosely, &encoding);
  protocol::Error report(SqlStateCode(error.state()), sent(error.message()), sent(error.detail()));
  report.hint = sent(error.hint());
  report.context = sent(error.context());
  const ErrorSubject& subject = error.subject();
  report.schema = sent(subject.schema);
  report.table = sent(subject.table);
  report.column = sent(subject.column);
  report.data_type = sent(subject.data_type);
  report.constraint = sent(subject.constraint);
  // Drivers know this error by the name of PostgreSQL's routine, and then prepare again.
  if (error.message() == kResultChangedMessage) report.routine = "RevalidateCachedQuery";
  if (error.state() == SqlState::kAdminShutdown) report.severity = "FATAL";
  return report;
}

namespace {

class EngineSession final : public protocol::Session {
 public:
  EngineSession(Warehouse& warehouse, SessionRegistry& registry, size_t capacity,
                const NamedValues& startup, protocol::NoticeHandler on_notice, ClientLink link)
      : session_(warehouse, startup, Forwarding(std::move(on_notice)), std::move(link)),
        entry_(registry, session_, capacity) {
    is_open_ = true;
  }

  void StartQuery(std::string_view sql) override { session_.StartQuery(sql); }
  protocol::Result* NextResult() override {
    threescore::Result* result = session_.NextResult();
    return result != nullptr ? &result_.emplace(*result, session_) : nullptr;
  }

  void Prepare(std::string_view name, std::string_view sql,
               std::span<const uint32_t> parameter_types) override {
    session_.Prepare(Name(name), sql, parameter_types);
  }
  void Bind(std::string_view portal, std::string_view statement,
            std::span<const protocol::Parameter> parameters,
            const std::vector<bool>& binary_results) override {
    std::vector<Parameter> converted;
    converted.reserve(parameters.size());
    for (const auto& [bytes, binary] : parameters) converted.push_back({bytes, binary});
    session_.Bind(Name(portal), Name(statement), converted, binary_results);
  }
  protocol::Description DescribeStatement(std::string_view name) override {
    return Described(session_.DescribeStatement(Name(name)));
  }
  protocol::Description DescribePortal(std::string_view name) override {
    return Described(session_.DescribePortal(Name(name)));
  }
  protocol::Result& Execute(std::string_view portal) override {
    return result_.emplace(session_.Execute(Name(portal)), session_);
  }
  void CloseStatement(std::string_view name) override { session_.CloseStatement(Name(name)); }
  void ClosePortal(std::string_view name) override { session_.ClosePortal(Name(name)); }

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
    protocol::Error report = ToProtocol(error, session_.client_encoding());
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
  NamedValues TakeChangedSettings() override {
    NamedValues settings = session_.TakeChangedSettings();
    for (auto& [name, value] : settings) value = Loosely(value);
    return settings;
  }
  bool listens() const override { return session_.listens(); }
  std::vector<protocol::Notification> TakeNotifications() override {
    std::vector<protocol::Notification> notifications;
    for (const auto& [sender, channel, payload] : session_.TakeNotifications()) {
      notifications.push_back({sender, Loosely(channel), Loosely(payload)});
    }
    return notifications;
  }
  protocol::CancelKey cancel_key() const override { return entry_.key(); }

 private:
  std::string Name(std::string_view sent) const {
    return sent.empty() ? "" : session_.client_encoding().ToUtf8(sent);
  }
  std::string Loosely(std::string_view text) const {
    return session_.client_encoding().FromUtf8Loosely(text);
  }

  protocol::Description Described(const Statement& statement) const {
    protocol::Description description{.parameter_types = statement.parameter_types};
    if (statement.returns_rows) {
      description.columns = DescribeColumns(statement.columns, session_.client_encoding());
    }
    return description;
  }

  NoticeHandler Forwarding(protocol::NoticeHandler on_notice) const {
    return [this, on_notice = std::move(on_notice)](std::string_view severity,
                                                    const SqlError& notice) {
      protocol::Error report =
          is_open_ ? ToProtocol(notice, session_.client_encoding()) : ToProtocol(notice);
      report.severity = severity;
      on_notice(report);
    };
  }

  bool is_open_ = false;
  threescore::Session session_;
  SessionRegistry::Entry entry_;
  std::optional<EngineResult> result_;
};

}  // namespace

std::unique_ptr<protocol::Session> OpenEngineSession(Warehouse& warehouse,
                                                     SessionRegistry& registry, size_t capacity,
                                                     const NamedValues& startup,
                                                     protocol::NoticeHandler on_notice,
                                                     ClientLink link) {
  return std::make_unique<EngineSession>(warehouse, registry, capacity, startup,
                                         std::move(on_notice), std::move(link));
}

}  // namespace threescore::server
