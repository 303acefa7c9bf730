#include "server/command_line.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <CLI/CLI.hpp>
#include <optional>
#include <string>

namespace threescore::server {
namespace {

constexpr size_t kMinMemoryBytes = size_t{16} << 20;
constexpr size_t kMaxMemoryBytes = size_t{1} << 46;

// Each of these is also a key of the configuration file.
void DefineSettings(CLI::App& serve, ServeOptions& options) {
  const auto add = [&serve](const char* flag, const char* value_name, auto& setting,
                            const char* help) {
    return serve.add_option(flag, setting, help)->type_name(value_name);
  };
  const auto range = [](auto min, auto max) { return CLI::Range(min, max).description(""); };

  add("--data", "DIR", options.data, "The warehouse's folder, created on first start (required)");
  add("--listen", "ADDR", options.listen, "A loopback address")->capture_default_str();
  add("--port", "N", options.port, "For PostgreSQL clients; 0 picks a free one")
      ->capture_default_str();
  add("--http-port", "N", options.http_port, "Accepted but not opened: there is no console yet");
  add("--nodes", "N", options.nodes, "Compute nodes, all within this process")
      ->check(range(1, 60))
      ->capture_default_str();
  add("--threads", "N", options.threads, "Per node; by default the nodes share the cores")
      ->check(range(1, 1024));
  add("--memory-limit", "SIZE", options.memory_limit_bytes,
      "Per node, such as 4GB; by default the nodes share 70% of the memory")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
      ->check(range(kMinMemoryBytes, kMaxMemoryBytes));
  add("--auth", "METHOD", options.auth, "trust asks for no password")
      ->check(CLI::IsMember({"scram", "trust"}))
      ->capture_default_str();
  add("--max-connections", "N", options.max_connections, "Sessions that may be open at once")
      ->check(range(1, 10'000))
      ->capture_default_str();
  add("--login-timeout", "SECONDS", options.login_timeout_seconds, "How long logging in may take")
      ->check(range(1, 600))
      ->capture_default_str();
  serve.add_flag("--sample", options.sample, "Create the database \"sample\" if it is missing");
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

void ApplyConfigFile(const std::string& path, CLI::App& serve) {
  for (const auto& [key, value] : ReadToml(path)) {
    const auto mistake = [&path, &key = key](std::string_view what) {
      return CLI::ConfigError(
          fmt::format("{}, line {}: {} \"{}\"", path, key.source().begin.line, what, key.str()));
    };
    CLI::Option* option = serve.get_option_no_throw("--" + std::string(key.str()));
    if (option == nullptr || !option->get_configurable()) throw mistake("unknown key");
    const std::optional<std::string> text = FlagText(value);
    if (!text) throw mistake("expected a string, an integer or a boolean for");
    if (option->empty()) option->add_result(*text)->run_callback();
  }
}

}  // namespace

Request ParseCommandLine(int argc, const char* const* argv) {
  CLI::App app("An MPP data warehouse that speaks PostgreSQL's protocol", "threescore");
  app.set_version_flag("--version", "Threescore " THREESCORE_VERSION);
  app.require_subcommand(1);

  ServeOptions options;
  std::string config_file;
  CLI::App& serve = *app.add_subcommand("serve", "Run the warehouse");
  DefineSettings(serve, options);
  serve.add_option("--config", config_file, "A TOML file whose keys are the flags above")
      ->type_name("FILE")
      ->check(CLI::Validator(CLI::ExistingFile).description(""))
      ->configurable(false);

  CheckOptions checked;
  CLI::App& check = *app.add_subcommand("check", "Verify a stopped warehouse");
  check.add_option("--data", checked.data, "The warehouse's folder")->type_name("DIR")->required();

  try {
    app.parse(argc, argv);
    if (check.parsed()) return checked;
    if (!config_file.empty()) ApplyConfigFile(config_file, serve);
    if (options.data.empty()) throw CLI::RequiredError("--data");
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }
  return options;
}

}  // namespace threescore::server
