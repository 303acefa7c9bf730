#include "engine/session/session.h"

#include <map>

#include "engine/catalog/user_types.h"
#include "engine/parser/parser.h"
#include "engine/session/portal.h"
#include "engine/session/startup.h"
#include "engine/session/warehouse_state.h"
#include "engine/types/time_zone.h"

namespace threescore {
namespace {

const Role& GetUser(const Catalog& catalog, const std::string& name) {
  const Role* role = catalog.roles.Find(name);
  if (role == nullptr) {
    throw SqlError(SqlState::kInvalidAuthorizationSpecification, "role \"{}\" does not exist",
                   name);
  }
  return *role;
}

std::vector<Type> DeclaredTypes(std::span<const Oid> oids, SessionContext& context) {
  std::vector<Type> types;
  for (const Oid oid : oids) {
    const std::optional<Type> type = oid == 0 ? Type()
                                     : oid < kFirstUserOid
                                         ? Type::FromOid(oid)
                                         : FindType(context.Peek().database(), oid);
    if (!type ||
        (oid < kFirstUserOid && type->id != TypeId::kArray && InfoOf(type->id).category == 'P')) {
      throw NotSupported(fmt::format("a parameter of the type with OID {}", oid));
    }
    types.push_back(*type);
  }
  return types;
}

std::vector<Value> ReadParameters(std::span<const Parameter> parameters,
                                  const std::vector<Type>& types, const FormatSettings& format,
                                  const std::string& portal) {
  std::vector<Value> values(parameters.size());
  for (size_t i = 0; i < parameters.size(); ++i) {
    const auto& [bytes, binary] = parameters[i];
    if (!bytes) continue;
    try {
      if (!binary) ValidateUtf8(*bytes);
      values[i] = binary ? ParseBinary(types[i], *bytes) : ParseText(types[i], *bytes, format);
    } catch (SqlError& error) {
      error.Context(portal.empty() ? fmt::format("unnamed portal parameter ${}", i + 1)
                                   : fmt::format("portal \"{}\" parameter ${}", portal, i + 1));
      throw;
    }
  }
  return values;
}

Statement WithFormats(Statement description, const std::vector<bool>& binary) {
  if (binary.empty() || !description.returns_rows) return description;
  if (binary.size() > 1 && binary.size() != description.columns.size()) {
    throw SqlError(SqlState::kProtocolViolation,
                   "bind message has {} result formats but query has {} columns", binary.size(),
                   description.columns.size());
  }
  for (size_t i = 0; i < description.columns.size(); ++i) {
    description.columns[i].binary = binary[binary.size() > 1 ? i : 0];
  }
  return description;
}

}  // namespace

class Session::State {
 public:
  State(Warehouse::State& warehouse, const Catalog& catalog, const Startup& startup,
        NoticeHandler on_notice)
      : context(warehouse.store, warehouse.cluster, warehouse.sessions,
                GetUser(catalog, startup.user), catalog.GetDatabase(startup.database).oid,
                startup.settings, std::move(on_notice)) {
    warehouse.store.Snapshot()->GetDatabase(startup.database);  // It may have just been dropped.
    context.close_portals = [this](uint64_t epoch) {
      for (const auto& [name, portal] : portals) {
        if (portal->epoch() >= epoch) portal->Close();
      }
      std::erase_if(portals, [&](const auto& entry) { return entry.second->epoch() >= epoch; });
    };
  }

  // Every call that can fail goes through here.
  template <typename Call>
  decltype(auto) Serve(const Call& call) {
    running.reset();
    context.member.SetBusy(true);
    context.member.StartTimer(context.settings.current()->statement_timeout);
    return AbortOnError(context, call);
  }

  std::shared_ptr<const Script> ParseScript(std::string_view sql) {
    const auto script = std::make_shared<Script>(sql);
    error_script = script;
    ValidateUtf8(sql);
    script->statements = Parse(script->text);
    return script;
  }

  const PreparedStatement& GetStatement(const std::string& name) const {
    const auto found = context.prepared.find(name);
    if (found != context.prepared.end()) return *found->second;
    throw name.empty()
        ? SqlError(SqlState::kInvalidSqlStatementName, "unnamed prepared statement does not exist")
        : SqlError(SqlState::kInvalidSqlStatementName, "prepared statement \"{}\" does not exist",
                   name);
  }

  const std::shared_ptr<Portal>& GetPortal(const std::string& name) const {
    const auto found = portals.find(name);
    if (found != portals.end()) return found->second;
    if (context.status() == TransactionStatus::kFailed) throw InFailedBlock();
    throw SqlError(SqlState::kInvalidCursorName, "portal \"{}\" does not exist", name);
  }

  Portal& Run(const std::string& name) {
    running = GetPortal(name);
    error_script = running->script();
    running->Run(name);
    return *running;
  }

  SessionContext context;
  std::map<std::string, std::shared_ptr<Portal>> portals;  // They end with the transaction.
  std::shared_ptr<Portal> running;                         // The caller's Result.
  std::shared_ptr<const Script> query;                     // The simple query, until its end.
  size_t next_statement = 0;
  std::shared_ptr<const Script> error_script;
  FormatSettings format;
};

Session::Session(Warehouse& warehouse, const NamedValues& startup, NoticeHandler on_notice)
    : state_(std::make_unique<State>(*warehouse.state_, *warehouse.state_->store.Snapshot(),
                                     Startup(startup), std::move(on_notice))) {}

Session::~Session() = default;

void Session::StartQuery(std::string_view sql) {
  State& state = *state_;
  state.Serve([&] {
    state.context.prepared.erase("");
    state.query.reset();
    state.query = state.ParseScript(sql);
    state.next_statement = 0;
    state.context.query_has_several = state.query->statements.size() > 1;
  });
}

Result* Session::NextResult() {
  State& state = *state_;
  return state.Serve([&]() -> Result* {
    state.portals.erase("");
    const std::shared_ptr<const Script> script = state.query;
    if (script == nullptr) return nullptr;
    const std::vector<ast::Statement>& statements = script->statements;
    const auto portal = std::make_shared<Portal>(
        state.context, script, statements.empty() ? nullptr : &statements[state.next_statement++]);
    if (state.next_statement == statements.size()) {
      portal->CommitAtFinish();
      state.query.reset();
    }
    state.portals[""] = portal;
    return &state.Run("");
  });
}

void Session::Prepare(const std::string& name, std::string_view sql,
                      std::span<const Oid> parameter_types) {
  State& state = *state_;
  state.Serve([&] {
    auto& all = state.context.prepared;
    if (name.empty()) all.erase(name);
    PreparedStatement prepared{state.ParseScript(sql)};
    const Script& script = *prepared.script;
    if (script.statements.size() > 1) {
      throw SqlError(SqlState::kSyntaxError,
                     "cannot insert multiple commands into a prepared statement");
    }
    prepared.parameter_types = DeclaredTypes(parameter_types, state.context);
    if (script.statements.empty()) {
      prepared.description.parameter_types.assign(parameter_types.begin(), parameter_types.end());
    } else {
      CommandContext context(state.context, script.statements.front(), script.text);
      context.parameter_types = std::move(prepared.parameter_types);
      prepared.description = DescribeCommand(context);
      prepared.parameter_types = std::move(*context.parameter_types);
    }
    if (!all.emplace(name, std::make_shared<PreparedStatement>(std::move(prepared))).second) {
      throw SqlError(SqlState::kDuplicatePreparedStatement,
                     "prepared statement \"{}\" already exists", name);
    }
  });
}

void Session::Bind(const std::string& portal, const std::string& statement,
                   std::span<const Parameter> parameters, const std::vector<bool>& binary_results) {
  State& state = *state_;
  state.Serve([&] {
    const auto& [script, prepared_types, description] = state.GetStatement(statement);
    std::vector<Type> types = prepared_types;
    for (Type& type : types) {  // An enum may have gained labels.
      if (type.oid() >= kFirstUserOid) type = CurrentType(type, state.context.Peek().database());
    }
    state.error_script = script;
    if (parameters.size() != types.size()) {
      throw SqlError(
          SqlState::kProtocolViolation,
          "bind message supplies {} parameters, but prepared statement \"{}\" requires {}",
          parameters.size(), statement, types.size());
    }
    if (portal.empty()) state.portals.erase(portal);
    if (state.portals.contains(portal)) {
      throw SqlError(SqlState::kDuplicateCursor, "cursor \"{}\" already exists", portal);
    }
    const auto bound = std::make_shared<Portal>(
        state.context, script, script->statements.empty() ? nullptr : &script->statements.front(),
        Portal::Arguments{types, ReadParameters(parameters, types, format_settings(), portal)});
    bound->Promise(WithFormats(description, binary_results));
    state.portals[portal] = bound;
  });
}

const Statement& Session::DescribeStatement(const std::string& name) {
  return state_->Serve([&]() -> auto& { return state_->GetStatement(name).description; });
}

const Statement& Session::DescribePortal(const std::string& name) {
  return state_->Serve([&]() -> auto& { return state_->GetPortal(name)->description(); });
}

Result& Session::Execute(const std::string& portal) {
  return state_->Serve([&]() -> Result& { return state_->Run(portal); });
}

void Session::CloseStatement(const std::string& name) { state_->context.prepared.erase(name); }

void Session::ClosePortal(const std::string& name) {
  state_->running.reset();
  state_->portals.erase(name);
}

void Session::Sync() {
  SessionContext& context = state_->context;
  state_->running.reset();
  state_->query.reset();
  context.query_has_several = false;
  context.member.StopTimer();
  context.member.SetBusy(false);
  if (context.status() != TransactionStatus::kIdle) return;
  AbortOnError(context, [&] { context.Commit(); });
}

void Session::Abort() { state_->context.Abort(); }

void Session::Cancel() { state_->context.member.Cancel(); }

TransactionStatus Session::transaction_status() const { return state_->context.status(); }

std::chrono::milliseconds Session::idle_limit() const {
  const std::shared_ptr<const SettingValues> settings = state_->context.settings.current();
  return transaction_status() == TransactionStatus::kIdle ? settings->idle_session_timeout
                                                          : settings->idle_in_transaction_timeout;
}

NamedValues Session::TakeChangedSettings() { return state_->context.settings.TakeChanged(); }

const FormatSettings& Session::format_settings() const {
  const int64_t started = state_->context.transaction_time();
  state_->format = state_->context.settings.current()->format;
  state_->format.now = started != 0 ? started : CurrentInstant();
  return state_->format;
}

std::string_view Session::error_text() const {
  return state_->error_script != nullptr ? state_->error_script->text : std::string_view();
}

int32_t Session::id() const { return state_->context.member.id(); }

}  // namespace threescore
