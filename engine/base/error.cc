#include "engine/base/error.h"

#include <new>

namespace threescore {

std::string SqlStateCode(SqlState state) {
  std::string code;
  for (int shift = 32; shift >= 0; shift -= 8) {
    code += static_cast<char>(static_cast<uint64_t>(state) >> shift);
  }
  return code;
}

SqlError&& SqlError::Context(std::string_view line) {
  if (!context_.empty()) context_ += '\n';
  context_ += line;
  return std::move(*this);
}

SqlError&& SqlError::At(int offset) {
  if (offset_ < 0) offset_ = offset;
  return std::move(*this);
}

SqlError&& SqlError::Unplaced() {
  offset_ = -1;
  return std::move(*this);
}

SqlError&& SqlError::About(ErrorSubject subject) {
  subject_ = std::make_shared<const ErrorSubject>(std::move(subject));
  return std::move(*this);
}

const ErrorSubject& SqlError::subject() const {
  static const ErrorSubject kNone;
  return subject_ != nullptr ? *subject_ : kNone;
}

SqlError NotSupported(std::string_view feature) {
  return {SqlState::kFeatureNotSupported, "{} is not supported", feature};
}

SqlError CurrentError() {
  try {
    throw;
  } catch (const SqlError& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {SqlState::kOutOfMemory, "out of memory"};
  } catch (const std::exception& error) {
    return {SqlState::kInternalError, "internal error: {}", error.what()};
  }
}

void FailCheck(const char* condition, const char* file, int line) {
  throw SqlError(SqlState::kInternalError, "internal error: check failed: {}", condition)
      .Detail("At {}:{}.", file, line);
}

}  // namespace threescore
