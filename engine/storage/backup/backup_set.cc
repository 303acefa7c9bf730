#include "engine/storage/backup/backup_set.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "engine/base/error.h"
#include "engine/storage/hashing.h"

namespace threescore {
namespace {

constexpr std::string_view kOwnerPrefix = "warehouse-";
constexpr std::string_view kCatalog = ".catalog", kManifest = ".manifest", kComplete = ".complete";
constexpr size_t kManifestPieceBytes = size_t{1} << 20, kMaxManifestBytes = size_t{1} << 30;

std::string PartName(uint64_t number, std::string_view part) {
  return fmt::format("{:06}{}", number, part);
}

// Nullopt unless the file is a part of a backup.
std::optional<uint64_t> NumberIn(const std::string& name) {
  uint32_t number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  for (const std::string_view part : {kCatalog, kManifest, kComplete}) {
    if (name == PartName(number, part)) return number;
  }
  return std::nullopt;
}

bool NamesOwner(std::string_view name) {
  constexpr size_t kIdDigits = 32;
  return name.starts_with(kOwnerPrefix) && name.size() == kOwnerPrefix.size() + kIdDigits;
}

std::string ReadManifest(FileStore& store, const std::string& name) try {
  std::string bytes;
  for (size_t size = 0; size == bytes.size() && size < kMaxManifestBytes;) {
    bytes.resize(size + kManifestPieceBytes);
    size += store.Read(name, size, std::span(bytes).subspan(size));
    if (size < bytes.size()) return bytes.substr(0, size);
  }
  return bytes;
} catch (const SqlError& error) {
  if (error.state() != SqlState::kUndefinedFile) throw;
  throw SqlError(SqlState::kDataCorrupted, "file \"{}\" is missing", name);
}

std::string ReadCatalog(FileStore& store, const std::string& name, const BackupManifest& manifest) {
  std::string image = ReadWhole(store, name, manifest.catalog_bytes);
  if (HashBytes(image) == manifest.catalog_checksum) return image;
  throw SqlError(SqlState::kDataCorrupted, "the checksum of its catalog does not match");
}

}  // namespace

BackupSet::BackupSet(std::shared_ptr<FileStore> store, std::string place)
    : store_(std::move(store)), place_(std::move(place)) {
  bool is_empty = true;
  for (const std::string& name : store_->List()) {
    is_empty &= name == "lost+found";
    if (NamesOwner(name)) warehouse_ = name.substr(kOwnerPrefix.size());
    const std::optional<uint64_t> number = NumberIn(name);
    if (!number) continue;
    last_number_ = std::max(last_number_, *number);
    if (name.ends_with(kComplete)) numbers_.push_back(*number);
  }
  std::ranges::sort(numbers_);
  if (warehouse_.empty() && !numbers_.empty()) warehouse_ = Manifest(numbers_.back()).warehouse;
  if (is_empty || !warehouse_.empty()) return;
  throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                 "\"{}\" is not empty and holds no backups of Threescore", place_);
}

template <typename Action>
auto BackupSet::NamingTheBackup(uint64_t number, const Action& action) const {
  if (!std::ranges::binary_search(numbers_, number)) {
    throw SqlError(SqlState::kObjectNotInPrerequisiteState, "\"{}\" holds no backup {}", place_,
                   number);
  }
  try {
    return action();
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kDataCorrupted) throw;
    throw SqlError(error.state(), "backup {} in \"{}\" is damaged: {}", number, place_,
                   error.message());
  }
}

BackupManifest BackupSet::Manifest(uint64_t number) const {
  return NamingTheBackup(number, [&] {
    return BackupManifest::FromBytes(ReadManifest(*store_, PartName(number, kManifest)));
  });
}

std::string BackupSet::CatalogImage(uint64_t number) const {
  const BackupManifest manifest = Manifest(number);
  return NamingTheBackup(
      number, [&] { return ReadCatalog(*store_, PartName(number, kCatalog), manifest); });
}

CopyProgress BackupSet::CopyFilesTo(uint64_t number, FileStore& to,
                                    const ProgressReport& report) const {
  const BackupManifest manifest = Manifest(number);
  return NamingTheBackup(number, [&] { return CopyFiles(manifest.files, *store_, to, report); });
}

std::set<std::string> BackupSet::TrustedFiles() const try {
  std::set<std::string> trusted;
  if (numbers_.empty()) return trusted;
  const std::vector<std::string> listed = store_->List();
  const std::set<std::string_view> present(listed.begin(), listed.end());
  for (const BackupFile& file : Manifest(numbers_.back()).files) {
    if (present.contains(file.name) && HasSize(*store_, file.name, file.bytes)) {
      trusted.insert(file.name);
    }
  }
  return trusted;
} catch (const SqlError& error) {
  if (error.state() != SqlState::kDataCorrupted) throw;
  return {};  // Damage to an old backup must not prevent a new one.
}

CopyProgress BackupSet::Add(const BackupManifest& manifest, FileStore& source, bool verify,
                            const ProgressReport& report) {
  if (warehouse_.empty()) {
    store_->Write(std::string(kOwnerPrefix) + manifest.warehouse, {});
    warehouse_ = manifest.warehouse;
  } else if (warehouse_ != manifest.warehouse) {
    throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                   "\"{}\" holds the backups of another warehouse", place_)
        .Hint("Give each warehouse a folder of its own.");
  }
  const std::string image = ReadCatalog(source, std::string(kBackupCatalogName), manifest);
  std::vector<BackupFile> wanted = manifest.files;
  if (!verify) {
    const std::set<std::string> trusted = TrustedFiles();
    std::erase_if(wanted, [&](const BackupFile& file) { return trusted.contains(file.name); });
  }
  const CopyProgress progress = CopyFiles(wanted, source, *store_, report);
  const uint64_t number = ++last_number_;
  const std::string listing = manifest.ToBytes();
  store_->Write(PartName(number, kCatalog), {&image, 1});
  store_->Write(PartName(number, kManifest), {&listing, 1});
  store_->Write(PartName(number, kComplete), {});
  numbers_.push_back(number);
  return progress;
}

void BackupSet::Prune(size_t keep) {
  for (; numbers_.size() > keep; numbers_.erase(numbers_.begin())) {
    store_->Remove(PartName(numbers_.front(), kComplete));
  }
  std::set<std::string> needed;
  for (const uint64_t number : numbers_) {
    for (BackupFile& file : Manifest(number).files) needed.insert(std::move(file.name));
  }
  for (const std::string& name : store_->List()) {
    const std::optional<uint64_t> number = NumberIn(name);
    if (number ? !std::ranges::binary_search(numbers_, *number)
               : IsColumnFileName(name) && !needed.contains(name)) {
      store_->Remove(name);
    }
  }
}

}  // namespace threescore
