#include "server/serve.h"

#include <algorithm>
#include <filesystem>

#include "engine/session/warehouse.h"
#include "server/engine_backend.h"
#include "server/listener.h"
#include "server/log.h"
#include "server/machine.h"
#include "server/password.h"
#include "server/process.h"

namespace threescore::server {
namespace {

// The rest is for the page cache, and for what memory accounts do not count.
constexpr size_t kDefaultMemoryPercent = 70;

WarehouseOptions WarehouseOptionsOf(const ServeOptions& options) {
  const Machine machine = MeasureMachine();
  const size_t thread_share = std::max<size_t>(1, machine.cores / options.nodes);
  const size_t memory_share = machine.memory_bytes / 100 * kDefaultMemoryPercent / options.nodes;
  return {
      .data_directory = options.data,
      .nodes = options.nodes,
      .threads = options.threads > 0 ? options.threads : thread_share,
      .memory_limit_bytes =
          options.memory_limit_bytes > 0 ? options.memory_limit_bytes : memory_share,
      .first_password_verifier = [data = options.data] { return ChooseFirstPassword(data); },
      .log_upkeep_error = [](std::string_view line) { Log("{}", line); },
  };
}

std::string ShellQuoted(std::string_view word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string PsqlCommand(const ServeOptions& options, uint16_t port) {
  std::string command = fmt::format("psql -h {} -p {} -U {} {}", options.listen, port, kSuperuser,
                                    options.sample ? "sample" : "postgres");
  const std::filesystem::path file = std::filesystem::absolute(PasswordFile(options.data));
  if (options.auth == "trust" || !std::filesystem::exists(file)) return command;
  return fmt::format("PGPASSWORD=$(cat {}) {}", ShellQuoted(file.string()), command);
}

}  // namespace

void Serve(const ServeOptions& options) {
  RequireLoopback(options.listen);
  const WarehouseOptions sizes = WarehouseOptionsOf(options);
  TuneProcess(sizes.memory_limit_bytes * sizes.nodes);

  Warehouse warehouse(sizes);
  Log("opened {} (nodes: {}; per node, threads: {}, memory: {} MB)", options.data, sizes.nodes,
      sizes.threads, sizes.memory_limit_bytes >> 20);
  EngineBackend backend(warehouse, {.trust = options.auth == "trust",  //
                                    .max_sessions = options.max_connections});
  Listener listener(backend, {.address = options.listen,
                              .port = options.port,
                              .max_sessions = options.max_connections,
                              .login_timeout_seconds = options.login_timeout_seconds});
  if (options.sample && warehouse.CreateSampleDatabase()) Log("created the database \"sample\"");

  Log("listening on {} port {}", options.listen, listener.port());
  Log("connect with:\n\n  {}\n", PsqlCommand(options, listener.port()));
  listener.Run([&warehouse] {
    Log("shutting down");
    warehouse.Shutdown();
  });
}

}  // namespace threescore::server
