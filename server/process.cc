#include "server/process.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "server/heap.h"

namespace threescore::server {
namespace {

// Statements recurse as deep as their nesting limit allows. Only pages that get used cost memory.
constexpr size_t kThreadStackBytes = size_t{32} << 20;

void SetThreadStacks() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kThreadStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

void AllowAllOpenFiles() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

void TuneProcess(size_t memory_bytes) {
  KeepHeapPages(memory_bytes);
  SetThreadStacks();
  AllowAllOpenFiles();
  umask(S_IRWXG | S_IRWXO);      // The files hold users' data, and password verifiers.
  std::signal(SIGHUP, SIG_IGN);  // Until the server can reload. A compute node has nothing to.
  // These become errors of the write that caused them.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace threescore::server
