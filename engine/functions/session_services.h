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
struct SystemContext;

// What functions may ask of the session that runs their statement. Any of the statement's threads
// may call.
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

  // For the functions of engine/system.
  virtual SystemContext system_context() = 0;

  // Draws at least one value.
  virtual void NextValues(Oid sequence, std::span<int64_t> values) = 0;
  virtual void SetSequence(Oid sequence, int64_t value, bool used) = 0;
  // What this session last drew from it, or from any for nullopt. Throws 55000.
  virtual int64_t CurrentValue(std::optional<Oid> sequence) const = 0;
  virtual std::optional<std::string> SerialSequence(std::string_view table,
                                                    std::string_view column) const = 0;
};

}  // namespace threescore
