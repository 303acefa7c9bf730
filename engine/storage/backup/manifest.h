// What one backup consists of: an image of the catalog, and the column files that this names.
//
//   manifest := "3SBM" version:u8 body checksum:u64
//   body     := BackupManifest, as base/serial.h writes it
//
// The checksum is the XXH3 of all before it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace threescore {

// The name by which a server hands out the image, as if it were one of the files.
inline constexpr std::string_view kBackupCatalogName = "catalog";

struct BackupFile {
  std::string name;
  uint64_t bytes = 0;
  std::vector<uint32_t> distribution_rows;

  static auto Fields(auto& self) { return std::tie(self.name, self.bytes, self.distribution_rows); }
};

struct BackupManifest {
  std::string ToBytes() const;
  // Throws XX001 if they are damaged or would name a path, and 55000 for a later version.
  static BackupManifest FromBytes(std::string_view bytes);

  uint64_t TotalBytes() const;

  std::string warehouse;  // Its id.
  int64_t time = 0;       // As a timestamptz.
  std::vector<std::string> databases;
  uint64_t catalog_bytes = 0, catalog_checksum = 0;
  std::vector<BackupFile> files;  // Each name once.

  static auto Fields(auto& self) {
    return std::tie(self.warehouse, self.time, self.databases, self.catalog_bytes,
                    self.catalog_checksum, self.files);
  }
};

// Whether a column file in a file store could have this name.
bool IsColumnFileName(std::string_view name);

}  // namespace threescore
