#include "server/process.h"

#include <mimalloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <memory>

namespace threescore::server {
namespace {

// Statements recurse as deep as their nesting limit allows. Only pages that get used cost memory.
constexpr size_t kThreadStackBytes = size_t{32} << 20;

// Faulting fresh pages in can cost a short query more than its own work. So the heap is one region
// of huge pages that are reused, never given back. What does not fit comes from the kernel.
void KeepHeapPages(size_t bytes) {
  constexpr size_t kArenaAlignment = size_t{64} << 20;
  constexpr long kIdleMilliseconds = 10'000;
  mi_option_set(mi_option_decommit_delay, kIdleMilliseconds);
  mi_option_set(mi_option_segment_decommit_delay, kIdleMilliseconds);
  mi_option_enable(mi_option_abandoned_page_decommit);

  size_t space = bytes + kArenaAlignment;
  void* region = mmap(nullptr, space, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (region == MAP_FAILED) return;
  std::align(kArenaAlignment, bytes, region, space);
  madvise(region, bytes, MADV_HUGEPAGE);
  mi_manage_os_memory(region, bytes, /*is_committed=*/true, /*is_large=*/true, /*is_zero=*/true,
                      /*numa_node=*/-1);
}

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
  umask(S_IRWXG | S_IRWXO);  // The files hold users' data, and password verifiers.
  // These become errors of the write that caused them.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

// What is still in use stays valid, and the thread's next allocation starts a new heap.
void ReleaseThreadHeap() { mi_thread_done(); }

}  // namespace threescore::server
