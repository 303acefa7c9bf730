#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "engine/execution/node_context.h"
#include "engine/execution/stream.h"

namespace threescore {

// The files that a query has finished. They are removed unless it runs to its end, since until then
// nobody else knows all of them.
class WrittenFiles {
 public:
  explicit WrittenFiles(Storage& storage) : storage_(storage) {}
  ~WrittenFiles();

  void Add(const FileList& files);
  void HandOver() { names_.clear(); }

 private:
  Storage& storage_;
  std::mutex mutex_;
  std::vector<std::string> names_;
};

Stream AddWrite(const Write& write, Stream stream, WrittenFiles& written, NodeContext& context,
                Fragment& fragment);

}  // namespace threescore
