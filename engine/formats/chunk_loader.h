// The part of a load that follows the cutting of its stream into chunks.
#pragma once

#include <cstdint>
#include <memory>

#include "engine/base/cancellation.h"
#include "engine/base/worker_pool.h"
#include "engine/formats/copy_options.h"
#include "engine/formats/record_format.h"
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

// What to load, as plain data. Fields that are not copied are NULL, unless `rules` computes them.
struct LoadPlan {
  std::shared_ptr<const TableVersion> table;
  CopyOptions options;
  FormatSettings settings;
  RowRules rules;

  static auto Fields(auto& self) {
    return std::tie(self.table, self.options, self.settings, self.rules);
  }
};

// How far a loader has come in its chunks.
struct LoadProgress {
  uint64_t lines = 0, rows = 0;
  bool ended = false;  // It met the end marker, and ignores what follows.

  static auto Fields(auto& self) { return std::tie(self.lines, self.rows, self.ended); }
};

// Turns chunks into column files, keeping their order. One thread feeds it. Bad data throws a
// Records::Fault from some later call: that of the first bad line, counted from its first chunk.
// After that, only destroy it.
class ChunkLoader {
 public:
  virtual ~ChunkLoader() = default;

  virtual void Add(InputChunk chunk) = 0;
  // Waits until progress() covers all chunks so far.
  virtual void CatchUp() = 0;
  virtual LoadProgress progress() const = 0;
  // The files are durable.
  virtual FileList Finish() = 0;
};

// Parses, encodes and writes on the pool, and on the feeding thread whenever that is ahead. Unless
// Finish() has returned, destroying it removes its files. `plan` must outlive it.
std::unique_ptr<ChunkLoader> MakeChunkLoader(const LoadContext& context, const LoadPlan& plan);

// `plan` must outlive it.
std::unique_ptr<RecordFormat> MakeRecordFormat(const LoadPlan& plan);

}  // namespace threescore
