// The backups of one warehouse, in a file store of their own. They share the column files, so each
// adds only those that are new.
//
//   warehouse-ID      empty; says whose backups these are, and comes before all else
//   NAME.col          the column files, under the names that the warehouse gave them
//   000007.catalog    an image of the metastore
//   000007.manifest   see manifest.h
//   000007.complete   empty; written last and removed first
//
// A backup exists once it has that mark, and no file that it needs is ever changed while it is
// whole. So whatever is cut short leaves only spare files, which the next backup uses or removes.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/storage/backup/copy_files.h"

namespace threescore {

// Only one at a time may add or prune.
class BackupSet {
 public:
  // `place` names the store in errors. Throws 55000 unless it is empty or holds backups.
  BackupSet(std::shared_ptr<FileStore> store, std::string place);

  // Of the complete backups, the oldest first.
  const std::vector<uint64_t>& numbers() const { return numbers_; }
  // All three throw 55000 if there is no such backup, and XX001 if it is damaged.
  BackupManifest Manifest(uint64_t number) const;
  std::string CatalogImage(uint64_t number) const;
  CopyProgress CopyFilesTo(uint64_t number, FileStore& to, const ProgressReport& report) const;

  // Adds a backup, whose catalog and files `source` gives; it is then the last of numbers(). The
  // files of the backup before are taken on trust if they have their size, unless `verify` is set.
  // Throws 55000 if the others are of another warehouse.
  CopyProgress Add(const BackupManifest& manifest, FileStore& source, bool verify,
                   const ProgressReport& report);
  // Removes all but the last `keep` backups, and the files that none needs. Throws XX001, and
  // leaves the files, if it cannot tell which those are.
  void Prune(size_t keep);

 private:
  template <typename Action>
  auto NamingTheBackup(uint64_t number, const Action& action) const;
  std::set<std::string> TrustedFiles() const;

  const std::shared_ptr<FileStore> store_;
  const std::string place_;
  std::string warehouse_;  // "" while it is empty.
  std::vector<uint64_t> numbers_;
  uint64_t last_number_ = 0;  // Of any part of a backup.
};

}  // namespace threescore
