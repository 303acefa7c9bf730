#include "engine/execution/operators/write.h"

#include "engine/base/serial.h"
#include "engine/execution/row_buffer.h"

namespace threescore {
namespace {

// Up to this many rows, all drivers' rows go into one file.
constexpr size_t kSmallWriteRows = 262144;

class WriteSink final : public Sink {
 public:
  WriteSink(const Write& write, WrittenFiles& written, NodeContext& context)
      : write_(write), written_(written), context_(context), writers_(context.threads()) {}

  void Consume(Batch batch, size_t driver, const DriverState& /*state*/) override {
    if (!writers_[driver])
      writers_[driver] = context_.cluster.storage.NewWriter(write_.table, context_.memory);
    writers_[driver]->Append(batch);
    rows_ += batch.rows();
  }

  // Returns how many writers are to Finish.
  size_t EndInput() {
    std::erase(writers_, nullptr);
    for (; rows_ <= kSmallWriteRows && writers_.size() > 1; writers_.pop_back()) {
      writers_.front()->Absorb(*writers_.back());
    }
    files_.resize(writers_.size());
    return writers_.size();
  }

  void Finish(size_t writer) {
    files_[writer] = writers_[writer]->Finish();
    written_.Add(files_[writer]);
  }

  Batch FileRows() const {
    std::vector<Value> rows;
    for (const FileList& files : files_) {
      for (const auto& file : files) {
        ByteWriter writer;
        writer.Write(*file);
        rows.emplace_back(writer.Finish());
      }
    }
    return {rows.size(), {Vector::FromValues(write_.column.type, rows)}};
  }

 private:
  const Write& write_;
  WrittenFiles& written_;
  NodeContext& context_;
  std::vector<std::unique_ptr<TableWriter>> writers_;  // By driver.
  std::atomic<size_t> rows_ = 0;
  std::vector<FileList> files_;
};

}  // namespace

WrittenFiles::~WrittenFiles() {
  for (const std::string& name : names_) {
    try {
      storage_.Remove(name);
    } catch (const SqlError&) {  // NOLINT(bugprone-empty-catch): the next start removes leftovers.
    }
  }
}

void WrittenFiles::Add(const FileList& files) {
  const std::scoped_lock lock(mutex_);
  for (const auto& file : files) names_.push_back(file->name);
}

Stream AddWrite(const Write& write, Stream stream, WrittenFiles& written, NodeContext& context,
                Fragment& fragment) {
  const auto sink = std::make_shared<WriteSink>(write, written, context);
  stream.Keep(write.sources);
  std::move(stream).DrainInto(sink, fragment);
  fragment.push_back(MakeLoopStage([sink] { return sink->EndInput(); },
                                   [sink](size_t writer) { sink->Finish(writer); }));
  return {MakeBatchSource([sink] { return std::vector{sink->FileRows()}; }), {write.column}, true};
}

}  // namespace threescore
