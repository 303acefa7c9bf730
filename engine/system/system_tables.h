// pg_catalog, information_schema and sys. Their tables store nothing: a scan computes the rows from
// the statement's catalog version or the server's state, and the ordinary binder and executor do
// the rest. README.md tells how to add a table or a function.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/catalog/catalog.h"
#include "engine/vector/batch.h"

namespace threescore {

class ComputePool;
class FunctionRegistry;
class OidNames;
class SessionContext;
class SessionServices;
class Storage;
struct FormatSettings;
struct SystemScan;
struct SystemTable;

// What system tables and functions are computed from.
struct SystemContext {
  const CatalogView& catalog;
  const FormatSettings& format;
  const ComputePool& pool;
  Storage& storage;
  SessionServices& services;
  SessionContext& session;  // For the modules that lie in higher folders.
};

// What one source file defines. Either may be null.
struct SystemModule {
  std::vector<SystemTable> (*tables)() = nullptr;
  void (*functions)(FunctionRegistry& registry) = nullptr;
};
// Call it once, before main().
void InstallSystemModules(std::span<const SystemModule> modules);

// The relations of kind kSystemTable that every database holds.
std::vector<Relation> InstalledRelations();

// The scan's columns, for at least the rows that its keys allow.
Batch ReadSystemTable(const SystemScan& scan, const SystemContext& context);
// About how many rows all of it has.
double EstimateSystemRows(Oid table, const CatalogView& catalog);

std::shared_ptr<const OidNames> NamesIn(const CatalogView& catalog);

}  // namespace threescore
