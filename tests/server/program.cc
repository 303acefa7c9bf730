#include "tests/server/program.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <sstream>
#include <utility>

namespace threescore {
namespace {

// Bounds a test that would otherwise hang.
constexpr char kTimeLimit[] = "timeout 300 ";
constexpr useconds_t kPollMicroseconds = 5000;

int ExitCode(int status) { return WIFEXITED(status) ? WEXITSTATUS(status) : -1; }

}  // namespace

std::string Program() {
  return "'" + std::filesystem::read_symlink("/proc/self/exe").parent_path().string() +
         "/threescore' ";
}

bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  for (useconds_t pause = kPollMicroseconds; !condition(); pause = std::min(pause * 2, 100'000U)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    usleep(pause);
  }
  return true;
}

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

Process::Process(const std::string& command) {
  const std::string script = "exec env " + command + " 2>" + (scratch_.path() / "log").string();
  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("could not run " + command);
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(1);
  }
}

Process::~Process() {
  if (pid_ != 0) Stop(SIGKILL);
}

std::string Process::Log() const { return Contents(scratch_.path() / "log"); }

int Process::Stop(int signal) {
  int status = 0;
  kill(pid_, signal);
  waitpid(std::exchange(pid_, 0), &status, 0);
  return ExitCode(status);
}

Server::Server(const std::string& flags, const std::string& password, std::string wrapper)
    : Process("THREESCORE_PASSWORD='" + password + "' " + wrapper + Program() + "serve " +
              (flags.find("--port") == std::string::npos ? "--port 0 " : "") + flags),
      wrapper_(std::move(wrapper)) {
  while (Log().find("psql -h") == std::string::npos) {
    siginfo_t ended{};
    waitid(P_PID, pid(), &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid != 0) throw std::runtime_error("no server: " + Log());
    usleep(kPollMicroseconds);
  }
  const std::string log = Log();
  constexpr std::string_view kPortLabel = " port ";
  port_ = std::stoi(log.substr(log.find(kPortLabel) + kPortLabel.size()));
}

std::string Server::Address() const {
  return "hostaddr=127.0.0.1 port=" + std::to_string(port_) +
         " user=postgres dbname=postgres password=" + kPassword + " ";
}

std::string Server::Psql(const std::string& script, const std::string& database) const {
  const TemporaryDirectory scratch;
  scratch.Write("script.sql", script + "\n");
  return RunShell("LC_ALL=C.UTF-8 " + std::string(kTimeLimit) + wrapper_ + "psql -XAtw '" +
                  Address() + "dbname=" + database + "' <" +
                  (scratch.path() / "script.sql").string())
      .output;
}

std::string Contents(const std::filesystem::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return bytes.str();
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
