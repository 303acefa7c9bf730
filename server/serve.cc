#include "server/serve.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <filesystem>

#include "engine/base/error.h"
#include "engine/session/warehouse.h"
#include "engine/storage/storage.h"
#include "server/cluster/node_pool.h"
#include "server/cluster/secret.h"
#include "server/cluster/shared_storage.h"
#include "server/engine_backend.h"
#include "server/listener.h"
#include "server/log.h"
#include "server/machine.h"
#include "server/password.h"
#include "server/process.h"
#include "server/small_file.h"
#include "server/socket_address.h"

namespace threescore::server {
namespace {

// Beside local nodes, the control node gets this part of the memory. It finishes their queries.
constexpr size_t kControlMemoryDivisor = 4;

// Divides the machine among the control node and the local nodes, unless the flags give their size.
class MachineShares {
 public:
  explicit MachineShares(const ServeOptions& options)
      : threads_(options.threads), memory_bytes_(options.memory_limit_bytes) {}

  pool_message::Resize OfControl(size_t processes) const {
    return Overridden(usable_.cores,
                      usable_.memory_bytes / (processes > 0 ? kControlMemoryDivisor : 1));
  }
  pool_message::Resize OfNode(size_t processes) const {
    const size_t memory_bytes = usable_.memory_bytes - usable_.memory_bytes / kControlMemoryDivisor;
    return Overridden(std::max<size_t>(1, usable_.cores / processes), memory_bytes / processes);
  }

 private:
  pool_message::Resize Overridden(size_t threads, size_t memory_bytes) const {
    return {threads_ > 0 ? threads_ : threads, memory_bytes_ > 0 ? memory_bytes_ : memory_bytes};
  }

  Machine usable_ = UsableMachine();
  size_t threads_, memory_bytes_;
};

std::string CheckedListenHost(const ServeOptions& options) {
  std::string host = ListenHost(options.listen);
  if (options.auth == "trust" && !IsLoopback(host)) {
    throw SqlError(SqlState::kConfigFileError,
                   "cannot use --auth trust on \"{}\": not a loopback address", options.listen);
  }
  return host;
}

// Nullopt if none is given, and the warehouse has none yet.
std::optional<std::string> KnownSecret(const ServeOptions& options) {
  if (std::optional<std::string> given = GivenSecret(options.secret_file)) return given;
  std::error_code ignored;
  const std::filesystem::path file = SecretFile(options.data);
  return std::filesystem::exists(file, ignored) ? GivenSecret(file) : std::nullopt;
}

std::string ShellQuoted(std::string_view word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string PsqlCommand(const ServeOptions& options, uint16_t port) {
  std::string command = fmt::format("psql -h {} -p {} -U {} {}",
                                    IsWildcard(options.listen) ? "127.0.0.1" : options.listen, port,
                                    kSuperuser, options.sample ? "sample" : "postgres");
  const std::filesystem::path file = std::filesystem::absolute(PasswordFile(options.data));
  if (options.auth == "trust" || !std::filesystem::exists(file)) return command;
  return fmt::format("PGPASSWORD=$(cat {}) {}", ShellQuoted(file.string()), command);
}

}  // namespace

void Serve(const ServeOptions& options) {
  const std::string host = CheckedListenHost(options);
  const MachineShares shares(options);
  const pool_message::Resize whole = shares.OfControl(0);
  TuneProcess(whole.memory_limit_bytes);

  // Nothing is written to the data directory until the warehouse has locked it.
  SharedStorage storage(options.data, options.storage);
  const std::optional<std::string> known_secret = KnownSecret(options);
  const std::string secret = known_secret.value_or(RandomToken());
  const PoolRecord record = PoolRecord::Load(options.data, options.nodes);
  const auto pool = std::make_shared<NodePool>(
      NodePool::Options{.data_directory = options.data,
                        .storage = storage.path(),
                        .secret = secret,
                        .listen_host = host,
                        .record = record,
                        .node_timeout = std::chrono::seconds(options.node_timeout_seconds),
                        .auto_pause = std::chrono::seconds(options.auto_pause_seconds),
                        .share = [shares](size_t processes) { return shares.OfNode(processes); }});
  Warehouse warehouse({
      .data_directory = options.data,
      .pool = pool,
      .threads = whole.threads,
      .memory_limit_bytes = whole.memory_limit_bytes,
      .first_password_verifier = [data = options.data] { return ChooseFirstPassword(data); },
      .file_store = storage.is_separate() ? OpenDirectoryStore(FilesIn(storage.path())) : nullptr,
      .log_upkeep_error = [](std::string_view line) { Log("{}", line); },
  });
  storage.Claim();
  if (!known_secret) WriteSmallFile(SecretFile(options.data), secret);
  const size_t nodes = record.level.nodes;
  const pool_message::Resize share = nodes > 1 ? shares.OfNode(nodes) : whole;
  Log("opened {} (nodes: {}; per node, threads: {}, memory: {} MB){}", options.data, nodes,
      share.threads, share.memory_limit_bytes >> 20, record.paused ? ", which is paused" : "");

  EngineBackend backend(warehouse, {.trust = options.auth == "trust",  //
                                    .max_sessions = options.max_connections});
  Listener listener(backend, {.address = host,
                              .port = options.port,
                              .max_sessions = options.max_connections,
                              .login_timeout_seconds = options.login_timeout_seconds,
                              .adopt_node = [&pool](int socket) { pool->Adopt(socket); }});
  const absl::Cleanup stop_pool = [&pool] { pool->Stop(); };
  pool->Start(listener.port(), [&](NodePool::ControlRole role) {
    if (!role.computes) warehouse.ReleaseCache();
    const pool_message::Resize size = shares.OfControl(role.local_processes);
    warehouse.Resize(size.threads, size.memory_limit_bytes);
  });
  if (options.sample && warehouse.CreateSampleDatabase()) Log("created the database \"sample\"");

  Log("listening on {} port {}", options.listen, listener.port());
  Log("connect with:\n\n  {}\n", PsqlCommand(options, listener.port()));
  listener.Run([&warehouse] {
    Log("shutting down");
    warehouse.Shutdown();
  });
}

}  // namespace threescore::server
