#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/cancellation.h"
#include "engine/types/type.h"

namespace threescore {

class SeededRandom;

// What functions may ask of the session that runs their statement. Any of the statement's threads
// may call. Lookups by oid give nullopt if there is no such object.
class SessionServices {
 public:
  virtual ~SessionServices() = default;

  virtual int32_t SessionId() const = 0;
  virtual std::string DatabaseName() const = 0;
  virtual std::string UserName() const = 0;
  virtual std::string SessionUserName() const = 0;
  // The same services with another current user. They live as long as these.
  virtual SessionServices& As(Oid user) = 0;
  virtual std::vector<std::string> SearchPath(bool implicit) const = 0;
  virtual const Cancellation& cancellation() const = 0;

  virtual std::optional<std::string> FindSetting(std::string_view name) const = 0;
  // Resets it for nullopt. Returns the value as SHOW gives it.
  virtual std::string ChangeSetting(std::string_view name, std::optional<std::string> value,
                                    bool local) = 0;

  // What random() draws from after setseed().
  virtual SeededRandom& seeded_random() = 0;

  virtual std::optional<std::string> RoleName(Oid role) const = 0;
  virtual std::optional<bool> IsRelationVisible(Oid relation) const = 0;
  virtual std::optional<uint64_t> RelationBytes(Oid relation) const = 0;
  virtual std::optional<uint64_t> DatabaseBytes(Oid database) const = 0;
  virtual std::optional<std::string> TypeName(Oid type) const = 0;
  virtual std::optional<bool> IsTypeVisible(Oid type) const = 0;
  // Of a name as SQL writes it. Throws 42704.
  virtual Oid TypeOid(std::string_view name) const = 0;
  // Throws 3D000.
  virtual Oid DatabaseOid(std::string_view name) const = 0;
  // Of a name as SQL writes it, such as `sales."Q1"`. Throws 42P01.
  virtual Oid RelationOid(std::string_view name) const = 0;
  // The comment on an object that `system_table` lists, or any if that is empty; or on its column.
  virtual std::optional<std::string> Description(std::string_view system_table, Oid object,
                                                 int64_t column) const = 0;

  // Draws at least one value.
  virtual void NextValues(Oid sequence, std::span<int64_t> values) = 0;
  virtual void SetSequence(Oid sequence, int64_t value, bool used) = 0;
  // What this session last drew from it, or from any for nullopt. Throws 55000.
  virtual int64_t CurrentValue(std::optional<Oid> sequence) const = 0;
  virtual std::optional<std::string> SerialSequence(std::string_view table,
                                                    std::string_view column) const = 0;
};

}  // namespace threescore
