#include "server/version.h"

#include <absl/strings/escaping.h>
#include <link.h>

#include <span>

#include "engine/base/error.h"

namespace threescore::server {
namespace {

// The program is the first object, and the only one that is looked at.
int ReadBuildId(dl_phdr_info* program, size_t /*size*/, void* id) {
  for (const ElfW(Phdr) & segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const auto aligned = [&](size_t bytes) {
      return (bytes + segment.p_align - 1) & -segment.p_align;
    };
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
    const auto* notes = reinterpret_cast<const char*>(program->dlpi_addr + segment.p_vaddr);
    for (size_t at = 0; at < segment.p_memsz;) {
      const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
      const size_t body = aligned(at + sizeof note + note.n_namesz);
      if (note.n_type == NT_GNU_BUILD_ID) {
        static_cast<std::string*>(id)->assign(notes + body, note.n_descsz);
      }
      at = aligned(body + note.n_descsz);
    }
  }
  return 1;
}

}  // namespace

std::string ProgramVersion() {
  constexpr size_t kIdBytes = 6;
  std::string id;
  dl_iterate_phdr(ReadBuildId, &id);
  CHECK(!id.empty());
  return fmt::format("{}+{}", THREESCORE_VERSION, absl::BytesToHexString(id.substr(0, kIdBytes)));
}

}  // namespace threescore::server
