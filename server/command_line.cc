#include "server/command_line.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <CLI/CLI.hpp>
#include <optional>
#include <string>

#include "server/version.h"

namespace threescore::server {
namespace {

constexpr size_t kMinMemoryBytes = size_t{16} << 20;
constexpr size_t kMaxMemoryBytes = size_t{1} << 46;
constexpr size_t kMaxNodes = 60;
constexpr size_t kMaxAutoPauseSeconds = 1'000'000'000;

template <typename Setting>
CLI::Option* Add(CLI::App& command, const char* flag, const char* value_name, Setting& setting,
                 const char* help) {
  return command.add_option(flag, setting, help)->type_name(value_name);
}

CLI::Validator Range(size_t min, size_t max) { return CLI::Range(min, max).description(""); }

// For ServeOptions or ComputeOptions.
void DefineNodeSettings(CLI::App& command, auto& options) {
  Add(command, "--secret-file", "FILE", options.secret_file,
      "Holds the cluster secret; THREESCORE_CLUSTER_SECRET may instead");
  Add(command, "--threads", "N", options.threads, "Per node; by default the nodes share the cores")
      ->check(Range(1, 1024));
  Add(command, "--memory-limit", "SIZE", options.memory_limit_bytes,
      "Per node, such as 4GB; by default the nodes share 70% of the memory")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
      ->check(Range(kMinMemoryBytes, kMaxMemoryBytes));
}

// Each of these is also a key of the configuration file.
void DefineSettings(CLI::App& serve, ServeOptions& options) {
  Add(serve, "--data", "DIR", options.data,
      "The warehouse's folder, created on first start (required)");
  Add(serve, "--storage", "DIR", options.storage,
      "A folder for the column files that all nodes see; by default the warehouse's");
  Add(serve, "--listen", "ADDR", options.listen,
      "An IP address; only nodes may come from elsewhere")
      ->capture_default_str();
  Add(serve, "--port", "N", options.port, "For PostgreSQL clients and nodes; 0 picks a free one")
      ->capture_default_str();
  Add(serve, "--http-port", "N", options.http_port,
      "Accepted but not opened: there is no console yet");
  Add(serve, "--nodes", "N", options.nodes, "Compute nodes; 1, at first, is this process itself")
      ->check(Range(1, kMaxNodes));
  DefineNodeSettings(serve, options);
  Add(serve, "--node-timeout", "SECONDS", options.node_timeout_seconds,
      "How long a node may be silent before it is given up")
      ->check(Range(2, 600))
      ->capture_default_str();
  Add(serve, "--auto-pause", "SECONDS", options.auto_pause_seconds,
      "Pause when idle for this long, until the next query; 0 for never")
      ->check(Range(0, kMaxAutoPauseSeconds));
  Add(serve, "--auth", "METHOD", options.auth, "trust asks for no password")
      ->check(CLI::IsMember({"scram", "trust"}))
      ->capture_default_str();
  Add(serve, "--max-connections", "N", options.max_connections, "Sessions that may be open at once")
      ->check(Range(1, 10'000))
      ->capture_default_str();
  Add(serve, "--login-timeout", "SECONDS", options.login_timeout_seconds,
      "How long logging in may take")
      ->check(Range(1, 600))
      ->capture_default_str();
  serve.add_flag("--sample", options.sample, "Create the database \"sample\" if it is missing");
}

// These too, but for the last.
void DefineSettings(CLI::App& compute, ComputeOptions& options) {
  Add(compute, "--join", "HOST:PORT", options.join, "The server's address (required)");
  Add(compute, "--storage", "DIR", options.storage,
      "Where this machine sees the server's storage; by default at the same path");
  Add(compute, "--port", "N", options.port, "For the other nodes; by default a free one");
  DefineNodeSettings(compute, options);
  compute.add_flag("--supervised", options.supervised)->group("")->configurable(false);
}

void DefineConfigFlag(CLI::App& command, std::string& file) {
  Add(command, "--config", "FILE", file, "A TOML file whose keys are the flags above")
      ->check(CLI::Validator(CLI::ExistingFile).description(""))
      ->configurable(false);
}

CLI::App& AddAdminCommand(CLI::App& app, const char* name, const char* help,
                          AdminOptions::Action action, AdminOptions& options) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.callback([action, &options] { options.action = action; });
  command.set_help_flag("--help", "Print this help message and exit");
  Add(command, "-h,--host", "HOST", options.host, "By default PGHOST, or 127.0.0.1");
  Add(command, "-p,--port", "N", options.port, "By default PGPORT, or 5460");
  Add(command, "-U,--username", "NAME", options.user, "By default PGUSER, or postgres");
  Add(command, "-d,--dbname", "NAME", options.database,
      "Or a connection string; by default PGDATABASE, or postgres");
  command.add_flag("-w,--no-password", options.never_ask_password, "Never ask for a password");
  command.add_flag("-W,--password", options.ask_password, "Ask for a password");
  return command;
}

void AddAdminCommands(CLI::App& app, AdminOptions& options) {
  using enum AdminOptions::Action;
  AddAdminCommand(app, "status", "Show the pool of compute nodes", kStatus, options);
  CLI::App& scale = AddAdminCommand(app, "scale", "Change the number of nodes", kScale, options);
  CLI::Option* level = Add(scale, "level", "LEVEL", options.level, "Such as DW300 or DW1500c");
  Add(scale, "--nodes", "N", options.nodes, "Instead of a level")
      ->check(Range(1, kMaxNodes))
      ->excludes(level);
  AddAdminCommand(app, "pause", "Release the nodes once their work is done", kPause, options);
  AddAdminCommand(app, "resume", "Start them again", kResume, options);
}

// The value as it would be typed after its flag.
std::optional<std::string> FlagText(const toml::node& value) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* integer = value.as_integer()) return std::to_string(integer->get());
  if (const auto* truth = value.as_boolean()) return truth->get() ? "true" : "false";
  return std::nullopt;
}

toml::table ReadToml(const std::string& path) {
  try {
    return toml::parse_file(path);
  } catch (const toml::parse_error& error) {
    throw CLI::ConfigError(
        fmt::format("{}, line {}: {}", path, error.source().begin.line, error.description()));
  }
}

void ApplyConfigFile(const std::string& path, CLI::App& command) {
  for (const auto& [key, value] : ReadToml(path)) {
    const auto mistake = [&path, &key = key](std::string_view what) {
      return CLI::ConfigError(
          fmt::format("{}, line {}: {} \"{}\"", path, key.source().begin.line, what, key.str()));
    };
    CLI::Option* option = command.get_option_no_throw("--" + std::string(key.str()));
    if (option == nullptr || !option->get_configurable()) throw mistake("unknown key");
    const std::optional<std::string> text = FlagText(value);
    if (!text) throw mistake("expected a string, an integer or a boolean for");
    if (option->empty()) option->add_result(*text)->run_callback();
  }
}

}  // namespace

Request ParseCommandLine(int argc, const char* const* argv) {
  CLI::App app("An MPP data warehouse that speaks PostgreSQL's protocol", "threescore");
  app.set_version_flag("--version", "Threescore " + ProgramVersion());
  app.require_subcommand(1);

  std::string config_file;
  ServeOptions served;
  CLI::App& serve = *app.add_subcommand("serve", "Run the warehouse");
  DefineSettings(serve, served);
  DefineConfigFlag(serve, config_file);

  ComputeOptions computed;
  CLI::App& compute = *app.add_subcommand("compute", "Run a compute node for a server");
  DefineSettings(compute, computed);
  DefineConfigFlag(compute, config_file);

  AdminOptions administered;
  AddAdminCommands(app, administered);

  CheckOptions checked;
  CLI::App& check = *app.add_subcommand("check", "Verify a stopped warehouse");
  Add(check, "--data", "DIR", checked.data, "The warehouse's folder")->required();

  try {
    app.parse(argc, argv);
    if (!config_file.empty()) ApplyConfigFile(config_file, serve.parsed() ? serve : compute);
    if (serve.parsed() && served.data.empty()) throw CLI::RequiredError("--data");
    if (compute.parsed() && computed.join.empty()) throw CLI::RequiredError("--join");
    if (app.got_subcommand("scale") && administered.level.empty() && administered.nodes == 0) {
      throw CLI::RequiredError("A level or --nodes");
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }
  if (serve.parsed()) return served;
  if (compute.parsed()) return computed;
  if (check.parsed()) return checked;
  return administered;
}

}  // namespace threescore::server
