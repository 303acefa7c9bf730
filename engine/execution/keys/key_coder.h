#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "engine/execution/keys/string_interner.h"
#include "engine/vector/common_factor.h"
#include "engine/vector/vector.h"

namespace threescore {

// The codes that one KeyCoder gave to the entries of recent dictionaries. One per thread.
using DictionaryCodes = std::vector<std::pair<std::shared_ptr<const Vector>, Vector>>;

// Turns one key column, of any type and form, into integers that are equal exactly where SQL finds
// the values equal. Integers stand for themselves, times and floats are divided by their common
// factor, and what fits in no integer is numbered as it comes.
class KeyCoder {
 public:
  explicit KeyCoder(Type type) : type_(std::move(type)) {}

  // Gives a plain integer vector with the same NULLs. Unless `add`, nothing changes, so that
  // threads may share the coder, and a value that was never added gets a code that no added one
  // has.
  Vector Encode(const Vector& column, bool add, DictionaryCodes& known);

  // By how much the codes given before the last call must be multiplied, as their factor has
  // fallen.
  uint64_t TakeStretch() { return std::exchange(stretch_, 1); }
  // Voids all codes given so far, if that frees memory worth having.
  void Shrink(DictionaryCodes& known);
  size_t numbered_values() const { return interner_ ? interner_->size() : 0; }
  size_t MemoryBytes() const { return interner_ ? interner_->MemoryBytes() : 0; }
  size_t PeakBytes(size_t rows) const { return interner_ ? interner_->PeakBytes(rows) : 0; }

 private:
  Vector Reduce(const Vector& integers, bool add);
  Vector EncodeCoded(const Vector& column, bool add, DictionaryCodes& known);
  Vector EncodeStrings(const Vector& column, bool add);
  Vector EncodeNumerics(const Vector& column, bool add);
  Vector EncodeBySortKey(const Vector& column, bool add);
  Vector Intern(std::span<const std::string_view> strings, bool add);

  Type type_;
  std::unique_ptr<StringInterner> interner_;
  std::optional<int> scale_;  // At which numerics stand for themselves.
  CommonFactor factor_;
  uint64_t stretch_ = 1;
};

}  // namespace threescore
