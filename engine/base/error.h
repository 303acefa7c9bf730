#pragma once

#include <fmt/core.h>

#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "engine/base/sql_state.h"

namespace threescore {

// What an error is about, for clients that act on it. Those that do not apply are empty.
struct ErrorSubject {
  std::string schema, table, column, data_type, constraint;

  static auto Fields(auto& self) {
    return std::tie(self.schema, self.table, self.column, self.data_type, self.constraint);
  }
};

// Every failure that a user sees. The message is a lower-case phrase; detail and hint are
// sentences.
class SqlError : public std::exception {
 public:
  template <typename... Args>
  SqlError(SqlState state, fmt::format_string<Args...> format, Args&&... args)
      : state_(state), message_(fmt::format(format, std::forward<Args>(args)...)) {}

  template <typename... Args>
  SqlError&& Detail(fmt::format_string<Args...> format, Args&&... args) {
    detail_ = fmt::format(format, std::forward<Args>(args)...);
    return std::move(*this);
  }
  template <typename... Args>
  SqlError&& Hint(fmt::format_string<Args...> format, Args&&... args) {
    hint_ = fmt::format(format, std::forward<Args>(args)...);
    return std::move(*this);
  }
  // Adds a line that says what was going on, such as `COPY t, line 3, column a: "x"`.
  SqlError&& Context(std::string_view line);
  // The byte offset in the statement's text, from 0. The first one given stays; -1 is "unknown".
  SqlError&& At(int offset);
  // Forgets it, as for an error in another text than the client has sent.
  SqlError&& Unplaced();
  SqlError&& About(ErrorSubject subject);

  const char* what() const noexcept override { return message_.c_str(); }
  SqlState state() const { return state_; }
  const std::string& message() const { return message_; }
  const std::string& detail() const { return detail_; }
  const std::string& hint() const { return hint_; }
  const std::string& context() const { return context_; }
  int offset() const { return offset_; }
  const ErrorSubject& subject() const;

 private:
  SqlState state_;
  std::string message_, detail_, hint_, context_;
  int offset_ = -1;
  std::shared_ptr<const ErrorSubject> subject_;
};

// 0A000: "<feature> is not supported".
SqlError NotSupported(std::string_view feature);

// The exception being handled, as a user should see it: 53200 for bad_alloc, XX000 for the unknown.
SqlError CurrentError();

[[noreturn]] void FailCheck(const char* condition, const char* file, int line);

}  // namespace threescore

// For our own bugs, never for bad input. Fails the statement with XX000.
#define CHECK(condition) \
  ((condition) ? static_cast<void>(0) : ::threescore::FailCheck(#condition, __FILE__, __LINE__))
