// More kinds of parameter for the functions of rowwise.h.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/functions/rowwise.h"

namespace threescore {

// What is made from a text, such as a pattern, kept in a call's cache for the texts seen lately.
template <typename T>
class CompiledTexts {
 public:
  // The result is valid until the next call. make(text) gives a T.
  template <typename Make>
  static T& Get(const Call& call, std::string_view text, const Make& make) {
    constexpr size_t kMaxKept = 64;
    if (call.cache == nullptr) call.cache = std::make_shared<CompiledTexts>();
    auto& kept = static_cast<CompiledTexts*>(call.cache.get())->kept_;
    if (const auto found = kept.find(text); found != kept.end()) return found->second;
    call.environment.CheckCancelled();
    if (kept.size() == kMaxKept) kept.clear();
    return kept.emplace(text, make(text)).first->second;
  }

 private:
  std::map<std::string, T, std::less<>> kept_;
};

// As `const Compiled<T>&`, takes a string argument and gives T(text). One to a function.
template <typename T>
struct Compiled : T {
  using T::T;
};

template <typename T>
class rowwise::Argument<Compiled<T>> {
 public:
  explicit Argument(Dealer& dealer)
      : call_(dealer.call), constant_(call_.arguments[dealer.next].constant), texts_(dealer) {}
  const Compiled<T>& At(size_t row) {
    if (last_ == nullptr || !constant_) {
      last_ = &CompiledTexts<Compiled<T>>::Get(call_, texts_.At(row),
                                               [](auto text) { return Compiled<T>(text); });
    }
    return *last_;
  }

 private:
  const Call& call_;
  bool constant_;
  Argument<std::string_view> texts_;
  const Compiled<T>* last_ = nullptr;
};

// For a function that sees NULLs.
template <typename T>
struct Nullable : std::optional<T> {};

template <typename T>
class rowwise::Argument<Nullable<T>> {
 public:
  explicit Argument(Dealer& dealer)
      : vector_(dealer.call.arguments[dealer.next]), values_(dealer) {}
  Nullable<T> At(size_t row) {
    return {vector_.IsNull(row) ? std::nullopt : std::optional<T>(values_.At(row))};
  }

 private:
  const Vector& vector_;
  Argument<T> values_;
};

// Takes no argument, and polls for cancellation at each row. For functions that may be slow.
struct Polling {};

template <>
struct rowwise::Argument<Polling> {
  explicit Argument(Dealer& dealer) : environment(dealer.call.environment) {}
  Polling At(size_t) const {
    environment.CheckCancelled();
    return {};
  }
  const Environment& environment;
};

// Makes NULL of the rows for which `is_null(row)`, for a function that appends its strings.
template <typename IsNull>
Vector WithNullsWhere(Vector result, const IsNull& is_null) {
  const auto nulls = AllocateArray<uint8_t>(result.size);
  uint8_t any = 0;
  for (size_t row = 0; row < result.size; ++row) any |= nulls.get()[row] = is_null(row);
  if (any != 0) result.nulls = nulls;
  return result;
}

}  // namespace threescore
