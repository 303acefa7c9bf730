#include "tests/server/program.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <sstream>
#include <utility>

namespace threescore {
namespace {

// Bounds a test that would otherwise hang.
constexpr char kTimeLimit[] = "timeout 300 ";
constexpr useconds_t kPollMicroseconds = 5000;

std::string Program() {
  return "'" + std::filesystem::read_symlink("/proc/self/exe").parent_path().string() +
         "/threescore' ";
}

int ExitCode(int status) { return WIFEXITED(status) ? WEXITSTATUS(status) : -1; }

}  // namespace

Outcome RunShell(const std::string& command) {
  FILE* pipe = popen((command + " 2>&1").c_str(), "r");
  if (pipe == nullptr) throw std::runtime_error("could not run " + command);
  std::string output;
  for (int c = fgetc(pipe); c != EOF; c = fgetc(pipe)) output += static_cast<char>(c);
  return {ExitCode(pclose(pipe)), output};
}

Outcome RunProgram(const std::string& arguments) {
  return RunShell(kTimeLimit + Program() + arguments);
}

Server::Server(const std::string& flags, const std::string& password) {
  const std::string command = "THREESCORE_PASSWORD='" + password + "' exec " + Program() +
                              "serve --port 0 " + flags + " 2>" +
                              (scratch_.path() / "log").string();
  process_ = fork();
  if (process_ < 0) throw std::runtime_error("could not start the server");
  if (process_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
    _exit(1);
  }
  while (Log().find("psql -h") == std::string::npos) {
    if (waitpid(process_, nullptr, WNOHANG) != 0) throw std::runtime_error("no server: " + Log());
    usleep(kPollMicroseconds);
  }
  const std::string log = Log();
  constexpr std::string_view kPortLabel = " port ";
  port_ = std::stoi(log.substr(log.find(kPortLabel) + kPortLabel.size()));
}

Server::~Server() {
  if (process_ != 0) Stop(SIGKILL);
}

std::string Server::Log() const {
  std::ostringstream text;
  text << std::ifstream(scratch_.path() / "log").rdbuf();
  return text.str();
}

std::string Server::Address() const {
  return "hostaddr=127.0.0.1 port=" + std::to_string(port_) +
         " user=postgres dbname=postgres password=" + kPassword + " ";
}

std::string Server::Psql(const std::string& script, const std::string& database) const {
  scratch_.Write("script.sql", script + "\n");
  return RunShell("LC_ALL=C.UTF-8 " + std::string(kTimeLimit) + "psql -XAtw '" + Address() +
                  "dbname=" + database + "' <" + (scratch_.path() / "script.sql").string())
      .output;
}

int Server::Stop(int signal) {
  int status = 0;
  kill(process_, signal);
  waitpid(std::exchange(process_, 0), &status, 0);
  return ExitCode(status);
}

std::string DataFlag(const TemporaryDirectory& directory) {
  return "--data " + (directory.path() / "data").string();
}

const Server& SharedServer() {
  static const TemporaryDirectory directory;
  static const Server server(DataFlag(directory) + " --auth trust --nodes 3");
  return server;
}

}  // namespace threescore
