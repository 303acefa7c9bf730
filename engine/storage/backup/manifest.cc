#include "engine/storage/backup/manifest.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/serial.h"
#include "engine/storage/hashing.h"

namespace threescore {
namespace {

constexpr std::string_view kMagic = "3SBM";
constexpr char kVersion = 1;

std::string ChecksumOf(std::string_view bytes) {
  const uint64_t checksum = HashBytes(bytes);
  return {reinterpret_cast<const char*>(&checksum), sizeof checksum};
}

bool IsHexadecimal(std::string_view text, std::string_view others = "") {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f') || others.find(c) != others.npos;
  });
}

}  // namespace

std::string BackupManifest::ToBytes() const {
  ByteWriter writer;
  writer.WriteRaw(kMagic.data(), kMagic.size());
  writer.WriteRaw(&kVersion, 1);
  writer.Write(*this);
  return writer.bytes() + ChecksumOf(writer.bytes());
}

BackupManifest BackupManifest::FromBytes(std::string_view bytes) {
  const std::string_view covered =
      bytes.substr(0, bytes.size() - std::min(bytes.size(), sizeof(uint64_t)));
  if (!covered.starts_with(kMagic) || !bytes.ends_with(ChecksumOf(covered))) {
    throw SqlError(SqlState::kDataCorrupted, "the checksum of its manifest does not match");
  }
  ByteReader reader(covered.substr(kMagic.size()));
  if (const char version = reader.ReadRaw(1)[0]; version != kVersion) {
    throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                   "the backup has format {}, but this program reads only format {}",
                   static_cast<uint8_t>(version), int{kVersion})
        .Hint("Use a newer release of Threescore.");
  }
  auto manifest = reader.Read<BackupManifest>();
  if (!reader.rest().empty() || !IsHexadecimal(manifest.warehouse) ||
      !std::ranges::all_of(manifest.files, IsColumnFileName, &BackupFile::name)) {
    ByteReader::ThrowMalformed();
  }
  return manifest;
}

uint64_t BackupManifest::TotalBytes() const {
  uint64_t total = catalog_bytes;
  for (const BackupFile& file : files) total += file.bytes;
  return total;
}

bool IsColumnFileName(std::string_view name) {
  constexpr std::string_view kExtension = ".col";
  return name.ends_with(kExtension) &&
         IsHexadecimal(name.substr(0, name.size() - kExtension.size()), "-");
}

}  // namespace threescore
