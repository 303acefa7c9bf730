#include "engine/storage/encoding/compression.h"

#include <zstd.h>

#include <memory>
#include <new>

#include "engine/storage/encoding/checks.h"

namespace threescore {
namespace {

// On text this is a tenth slower than level 1, and a twentieth smaller.
constexpr int kLevel = 3;
constexpr int kArchiveLevel = 13;
constexpr size_t kLeastBytesToTry = 128;
// A smaller saving is not worth decompressing on every cold read.
constexpr size_t kMostPercentKept = 88;

template <auto Create, auto Free>
auto* ThreadContext() {
  using Context = std::remove_pointer_t<decltype(Create())>;
  thread_local std::unique_ptr<Context, decltype(Free)> context(nullptr, Free);
  if (context == nullptr) context.reset(Create());
  if (context == nullptr) throw std::bad_alloc();
  return context.get();
}

}  // namespace

void CompressBytes(std::string_view bytes, Compression compression, ByteWriter& writer) {
  std::unique_ptr<char[]> frame;
  if (bytes.size() >= kLeastBytesToTry && compression != Compression::kLight) {
    const bool archives = compression == Compression::kArchive;
    const size_t room = archives ? bytes.size() - 1 : bytes.size() * kMostPercentKept / 100;
    frame = std::make_unique_for_overwrite<char[]>(room);
    const size_t size =
        ZSTD_compressCCtx(ThreadContext<ZSTD_createCCtx, ZSTD_freeCCtx>(), frame.get(), room,
                          bytes.data(), bytes.size(), archives ? kArchiveLevel : kLevel);
    if (ZSTD_isError(size) == 0) bytes = {frame.get(), size};
  }
  writer.Write(bytes);
}

void DecompressBytes(ByteReader& reader, std::span<char> out) {
  const auto stored = reader.Read<std::string_view>();
  if (stored.size() == out.size()) {
    stored.copy(out.data(), out.size());
    return;
  }
  RequireWellFormed(ZSTD_decompressDCtx(ThreadContext<ZSTD_createDCtx, ZSTD_freeDCtx>(), out.data(),
                                        out.size(), stored.data(), stored.size()) == out.size());
}

}  // namespace threescore
