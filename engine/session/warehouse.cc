#include "engine/session/warehouse.h"

#include "engine/commands/command.h"
#include "engine/commands/temporary.h"
#include "engine/parser/parser.h"
#include "engine/session/sample.h"
#include "engine/session/warehouse_state.h"
#include "engine/system/system_tables.h"

namespace threescore {

// The nodes in this process pool their threads and memory.
Warehouse::State::State(const WarehouseOptions& options)
    : memory(std::min(options.memory_limit_bytes, SIZE_MAX / options.nodes) * options.nodes),
      store(options.data_directory, SystemRelations(), options.first_password_verifier, memory,
            options.file_store, options.inline_bytes),
      pool(options.threads * options.nodes),
      cluster{pool, store.storage(), memory, options.nodes, options.buffer_bytes} {
  commands::RemoveTemporarySchemas(store);
  if (options.log_upkeep_error) compactor.emplace(store, memory, options.log_upkeep_error);
}

Warehouse::Warehouse(const WarehouseOptions& options) : state_(std::make_unique<State>(options)) {}

Warehouse::~Warehouse() = default;

std::optional<std::string> Warehouse::PasswordVerifier(std::string_view role) const {
  const std::shared_ptr<const Catalog> catalog = state_->store.Snapshot();
  const Role* found = catalog->roles.Find(role);
  if (found == nullptr || found->password_verifier.empty()) return std::nullopt;
  return found->password_verifier;
}

bool Warehouse::CreateSampleDatabase() {
  CatalogStore& store = state_->store;
  const std::shared_ptr<const Catalog> catalog = store.Snapshot();
  if (catalog->databases.Find("sample") != nullptr) return false;

  // One transaction makes the database and fills it.
  const Role& owner = *catalog->roles.Find(kFirstRoleOid);
  SessionContext session(store, state_->cluster, state_->sessions, owner, store.NewOid(), {}, {});
  for (Change& change : store.NewDatabase(session.database, "sample", owner.oid)) {
    session.transaction.Add(std::move(change));
  }
  for (const ast::Statement& statement : Parse(SampleSql())) {
    CommandContext context(session, statement, SampleSql());
    StartCommand(context);
  }
  session.Commit();
  return true;
}

void Warehouse::Shutdown() {
  state_->sessions.TerminateAll();
  if (state_->compactor) state_->compactor->Stop();
}

}  // namespace threescore
