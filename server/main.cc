#include <cstdio>
#include <variant>

#include "engine/base/error.h"
#include "server/command_line.h"
#include "server/serve.h"

namespace threescore::server {
namespace {

int Main(int argc, const char* const* argv) {
  try {
    const std::variant<ServeOptions, ExitCode> command = ParseCommandLine(argc, argv);
    if (const auto* exit_code = std::get_if<ExitCode>(&command)) return *exit_code;
    Serve(std::get<ServeOptions>(command));
    return 0;
  } catch (...) {
    const SqlError error = CurrentError();
    fmt::print(stderr, "threescore: {}\n", error.message());
    for (const std::string& sentence : {error.detail(), error.hint()}) {
      if (!sentence.empty()) fmt::print(stderr, "{}\n", sentence);
    }
    return 1;
  }
}

}  // namespace
}  // namespace threescore::server

int main(int argc, char** argv) { return threescore::server::Main(argc, argv); }
