#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/commands/client_types.h"
#include "engine/commands/setting_definitions.h"
#include "engine/types/text_form.h"

namespace threescore {

class CharacterEncoding;

// What transaction_isolation and transaction_read_only say.
struct TransactionTraits {
  bool repeatable = false, serializable = false;  // The second implies the first.
  bool read_only = false;
};

// A role as it was when the session took it.
struct SessionRole {
  Oid oid = 0;
  std::string name;
  bool superuser = false;  // Only to be shown: catalog/rights.h decides.
};

// The settings at one moment. Immutable once they are shared.
struct SettingValues {
  void TakeRole(const SessionRole& role);
  // Also ends a SET ROLE.
  void TakeSessionUser(const SessionRole& role);

  SessionRole session_user, user;  // The second is the current user.
  // Those that have been set, by their definitions' names, or in lower case if they have none.
  std::map<std::string, std::string, std::less<>> changed;
  // What every statement needs, ready for use.
  FormatSettings format;
  const CharacterEncoding* client_encoding = nullptr;
  bool keeps_plans = true, tracks_requests = true;
  std::vector<std::string> search_path;                           // With "$user" replaced.
  std::chrono::milliseconds statement_timeout{}, lock_timeout{};  // 0 for none, as are the next.
  std::chrono::milliseconds idle_session_timeout{}, idle_in_transaction_timeout{};
};

// A session's settings, which change with its transactions as in PostgreSQL. A name with a dot is
// the user's own, and takes any text. Thread safe, since set_config() runs on any thread.
class Settings {
 public:
  // Sees the values that a change of `setting` is about to leave. May complete them, or throw.
  using Guard = std::function<void(const SettingDefinition& setting, SettingValues& next)>;

  // RESET returns to the values in `startup`. `of_server` is taken unchecked.
  Settings(const SessionRole& login, Guard guard, const NamedValues& startup,
           const NamedValues& of_server = {});

  std::shared_ptr<const SettingValues> current() const;
  // What RESET returns to.
  std::shared_ptr<const SettingValues> at_startup() const;
  TransactionTraits modes() const;
  std::optional<std::string> Find(std::string_view name) const;
  // Throws 42704.
  std::string Get(std::string_view name) const;

  // Nullopt resets it. A local change ends with the transaction.
  void Set(std::string_view name, std::optional<std::string_view> value, bool local);
  // The session keeps its user and role.
  void ResetAll();

  // From now until the transaction ends, its isolation is fixed.
  void NoteQuery();
  void Commit();
  void Rollback();
  // As in Transaction.
  void Save();
  void RollbackTo(size_t savepoint);
  void Release(size_t savepoint);
  // The isolation level and the other settings that belong to one transaction.
  NamedValues TransactionModes() const;

  // The reported settings that differ from the last call.
  NamedValues TakeChanged();

 private:
  using ValuesPtr = std::shared_ptr<const SettingValues>;
  struct Savepoint {
    ValuesPtr lasting, current;
  };

  std::string ValueOf(const SettingDefinition& setting, const SettingValues& values) const;
  ValuesPtr Derive(SettingValues values) const;
  void CheckTransactionMode(const SettingDefinition& setting, std::string_view value) const;

  const Guard guard_;
  mutable std::mutex mutex_;
  ValuesPtr startup_;
  ValuesPtr committed_;  // As the transaction found them.
  ValuesPtr lasting_;    // As its commit would leave them.
  ValuesPtr current_;
  ValuesPtr reported_;
  std::vector<Savepoint> savepoints_;
  bool queried_ = false;
  // What modes() last gave, and for which current_ and committed_.
  mutable TransactionTraits modes_;
  mutable std::pair<ValuesPtr, ValuesPtr> modes_of_;
};

}  // namespace threescore
