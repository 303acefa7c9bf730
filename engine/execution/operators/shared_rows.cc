#include "engine/execution/operators/shared_rows.h"

namespace threescore {

class SharedRows::WaitStage final : public Stage {
 public:
  explicit WaitStage(SharedRows& rows) : rows_(rows) {}

  size_t Start(size_t /*threads*/) override { return 1; }
  std::unique_ptr<Task> NewTask(size_t /*index*/) override { return std::make_unique<Wait>(rows_); }

 private:
  struct Wait final : Task {
    explicit Wait(SharedRows& rows) : rows(rows) {}
    Status Step(const Waker& waker) override {
      const std::scoped_lock lock(rows.mutex_);
      if (rows.ready_) return Status::kDone;
      rows.waiting_.push_back(waker);
      return Status::kWait;
    }
    SharedRows& rows;
  };

  SharedRows& rows_;
};

void SharedRows::Fill(Stream stream, NodeContext& context, Fragment& fragment) {
  serial_ = stream.serial() && plan_.estimated_rows <= kBatchRows;
  buffer_ = Buffer(std::move(stream), context, fragment);
  fragment.push_back(MakeSerialStage([this] {
    batches_ = buffer_->TakeBatches();
    const std::scoped_lock lock(mutex_);
    ready_ = true;
    for (const Waker& wake : waiting_) wake();
  }));
}

Stream SharedRows::Read(const SharedScan& scan, Fragment& fragment) {
  fragment.push_back(std::make_unique<WaitStage>(*this));
  Stream stream(MakeBatchSource([this] { return batches_; }), plan_.output, serial_);
  stream.Keep(scan.sources);
  stream.Rename(scan.columns);
  return stream;
}

}  // namespace threescore
