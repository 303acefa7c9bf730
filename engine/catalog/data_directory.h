// A warehouse's directory, held against other servers.
//
//   threescore.lock   locked while a server runs; the first thing that a new warehouse gets
//   metastore.db      appears complete, by a rename
//   files/            the column files; made after the metastore
#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

namespace threescore {

class DataDirectory {
 public:
  // If it holds no warehouse yet, calls `make_metastore` with the path of a file to create. Throws
  // F0001 if another server has the directory, and 55000 if it holds something else.
  DataDirectory(const std::string& path,
                const std::function<void(const std::string&)>& make_metastore);

  std::string metastore_path() const { return path_ / "metastore.db"; }
  std::string files_path() const { return path_ / "files"; }

 private:
  void RequireWarehouseOrEmpty() const;
  void Lock();

  std::filesystem::path path_;
  std::unique_ptr<FILE, int (*)(FILE*)> lock_{nullptr, fclose};
};

}  // namespace threescore
