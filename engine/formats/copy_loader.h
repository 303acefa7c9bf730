#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "engine/base/cancellation.h"
#include "engine/base/worker_pool.h"
#include "engine/formats/copy_options.h"
#include "engine/formats/row_rules.h"
#include "engine/storage/storage.h"
#include "engine/types/text_form.h"

namespace threescore {

// What a load borrows. All of it must outlive the loader.
struct LoadContext {
  Storage& storage;
  WorkerPool& pool;
  MemoryAccount& memory;
  const Cancellation& cancellation;
};

struct LoadResult {
  FileList files;  // Durable, in the order of the input.
  uint64_t rows = 0;
};

// COPY FROM: turns a stream of bytes into column files. One thread feeds it; parsing, encoding and
// writing run on the pool, and on that thread whenever it is ahead. Fields that are not copied are
// NULL, unless `rules` computes them. Bad data throws from some later call, as the error of the
// first bad line; after that, only destroy the loader. Unless Finish() has returned, destroying it
// removes the files that it wrote.
class CopyLoader {
 public:
  CopyLoader(const LoadContext& context, std::shared_ptr<const TableVersion> table,
             CopyOptions options, FormatSettings settings, RowRules rules = {});
  ~CopyLoader();

  // Chunks may be cut anywhere.
  void Write(std::string_view chunk);
  LoadResult Finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace threescore
