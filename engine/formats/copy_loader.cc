#include "engine/formats/copy_loader.h"

#include <algorithm>

#include "engine/types/character_encoding.h"

namespace threescore {
namespace {

constexpr size_t kMaxRecordBytes = size_t{1} << 30;
// A long record is held as it came, unescaped, and as a value.
constexpr size_t kCopiesOfLongRecord = 3;

}  // namespace

class CopyLoader::State {
 public:
  State(const LoadContext& context, LoadPlan plan, const MakeLoader& make_loader)
      : cancellation_(context.cancellation),
        plan_(std::move(plan)),
        encoding_(plan_.options.format == CopyFormat::kBinary
                      ? CharacterEncoding::Utf8()
                      : *CharacterEncoding::Find(plan_.options.encoding)),
        format_(MakeRecordFormat(plan_)),
        loader_(make_loader(context, plan_)),
        long_record_memory_(context.memory) {
    Reallocate({});
    gathered_.first = true;
  }

  void Write(std::string_view bytes) try {
    std::string converted;
    if (encoding_.converts() && !loader_->progress().ended) {
      unconverted_ += bytes;
      const size_t whole = encoding_.WholeCharacterBytes(unconverted_);
      bytes = converted = encoding_.ToUtf8(std::string_view(unconverted_).substr(0, whole));
      unconverted_.erase(0, whole);
    }
    while (!bytes.empty() && !loader_->progress().ended) {
      cancellation_.Check();
      const size_t copied =
          bytes.copy(gathered_.bytes.get() + gathered_.size, cut_at_ - gathered_.size);
      bytes.remove_prefix(copied);
      gathered_.size += copied;
      if (gathered_.size == cut_at_) CutChunk();
    }
  } catch (const Records::Fault& fault) {
    Throw(fault);
  }

  LoadResult Finish() try {
    if (!loader_->progress().ended) {
      encoding_.Validate(unconverted_);
      format_->Cut(gathered(), true);
      gathered_.line_end = format_->line_end();
      loader_->Add(std::move(gathered_));
    }
    return {loader_->Finish(), loader_->progress().rows};
  } catch (const Records::Fault& fault) {
    Throw(fault);
  }

 private:
  std::string_view gathered() const { return {gathered_.bytes.get(), gathered_.size}; }

  // Starts a new buffer with `kept`, and room for another chunk.
  void Reallocate(std::string_view kept) {
    cut_at_ = kept.size() + kChunkBytes;
    capacity_ = cut_at_ + kept.size();
    if (kept.size() > kChunkBytes) {
      long_record_memory_.Resize(
          std::max(long_record_memory_.bytes(), kCopiesOfLongRecord * capacity_));
    }
    auto bytes = AllocateArray<char>(capacity_);
    gathered_.size = kept.copy(bytes.get(), kept.size());
    gathered_.bytes = std::move(bytes);
  }

  void CutChunk() {
    const size_t whole = format_->Cut(gathered(), false);
    if (whole == 0) return WaitForLongRecord();
    InputChunk chunk = gathered_;
    chunk.size = whole;
    chunk.line_end = format_->line_end();
    Reallocate(gathered().substr(whole));
    gathered_.first = false;
    loader_->Add(std::move(chunk));
  }

  void WaitForLongRecord() {
    loader_->CatchUp();  // An earlier error, or the end marker, comes first.
    if (loader_->progress().ended) return;
    if (gathered_.size >= kMaxRecordBytes) {
      Throw({SqlError(SqlState::kProgramLimitExceeded, "line is too long")
                 .Detail("A line holds at most {} bytes.", kMaxRecordBytes)
                 .Hint("Look for a quote that is never closed."),
             {loader_->progress().lines + 1}});
    }
    cut_at_ += kChunkBytes;
    if (cut_at_ > capacity_) Reallocate(gathered());
  }

  [[noreturn]] void Throw(Records::Fault fault) const {
    if (fault.place.line == 0) throw std::move(fault.error);
    throw fault.error.Context(fmt::format("COPY {}, line {}{}", plan_.table->shape.name,
                                          fault.place.line, fault.place.rest));
  }

  const Cancellation& cancellation_;
  const LoadPlan plan_;
  const CharacterEncoding& encoding_;  // Of the stream as a whole.
  const std::unique_ptr<RecordFormat> format_;
  const std::unique_ptr<ChunkLoader> loader_;

  std::string unconverted_;  // The start of a character.
  InputChunk gathered_;
  size_t cut_at_ = 0, capacity_ = 0;
  MemoryReservation long_record_memory_;
};

CopyLoader::CopyLoader(const LoadContext& context, LoadPlan plan, const MakeLoader& make_loader)
    : state_(std::make_unique<State>(context, std::move(plan), make_loader)) {}

CopyLoader::~CopyLoader() = default;

void CopyLoader::Write(std::string_view bytes) { state_->Write(bytes); }

LoadResult CopyLoader::Finish() { return state_->Finish(); }

}  // namespace threescore
