// What the functions of json and jsonb share. Those that read both are templates over a `Doc`,
// which is JsonText or Jsonb.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/functions/rowwise.h"
#include "engine/types/json/json_input.h"
#include "engine/types/json/json_text.h"
#include "engine/types/json/jsonb.h"

namespace threescore {

template <typename Doc>
inline constexpr bool kIsJsonb = std::is_same_v<Doc, Jsonb>;
template <typename Doc>
inline constexpr TypeId kTypeOfDoc = kIsJsonb<Doc> ? TypeId::kJsonb : TypeId::kJson;
// "json_each" or "jsonb_each", for "each".
template <typename Doc>
std::string JsonFunctionName(std::string_view suffix) {
  return fmt::format("{}_{}", InfoOf(kTypeOfDoc<Doc>).name, suffix);
}

// As in PostgreSQL, a json is taken apart only if all its escapes stand for text.
template <typename Doc>
Doc OpenDoc(std::string_view bytes) {
  if constexpr (!kIsJsonb<Doc>) {
    if (bytes.find("\\u") != std::string_view::npos) CheckJsonSyntax(bytes, JsonEscapes::kOnlyText);
  }
  return Doc(bytes);
}

// Collects parts of documents as strings. Those that lie in the call's arguments are not copied.
class JsonResults {
 public:
  explicit JsonResults(const Call& call, size_t expected_rows = 0);

  void AddView(std::string_view in_argument) { Push(in_argument, false); }
  void AddCopy(std::string_view string);
  void AddNull() { Push(null_slot_, true); }

  // As it is held, or as ->> gives it.
  template <bool kAsText, typename Doc>
  void Add(const std::optional<Doc>& part) {
    if (!part || (kAsText && part->kind() == JsonKind::kNull)) return AddNull();
    if (!kAsText) return AddView(part->bytes());
    const std::string_view text = part->AsText(scratch_);
    text.data() == scratch_.data() ? AddCopy(text) : AddView(text);
  }

  size_t rows() const { return rows_; }
  // Leaves it empty.
  Vector Finish();

 private:
  void Push(std::string_view string, bool null) {
    if (rows_ == capacity_) Reserve(2 * capacity_ + 16);
    strings_.get()[rows_] = string;
    nulls_.get()[rows_++] = null;
  }
  void Reserve(size_t capacity);

  const std::shared_ptr<const void> heap_;
  const std::string_view null_slot_ = EmptyString();
  size_t rows_ = 0, capacity_ = 0;
  std::shared_ptr<std::string_view> strings_;
  std::shared_ptr<uint8_t> nulls_;
  StringBuilder copies_;
  std::vector<uint32_t> copied_rows_;
  std::string scratch_;
};

// A list of keys; nullopt for NULL.
using JsonKeys = std::vector<std::optional<std::string_view>>;

// The elements of an argument of type text[]. Those of a constant are read once.
class KeysArgument {
 public:
  explicit KeysArgument(const Vector& arrays) : arrays_(arrays) {}
  const JsonKeys& At(size_t row);

 private:
  const Vector& arrays_;
  JsonKeys keys_;
  bool is_read_ = false;
};

// A step of a path as a place in an array. Nullopt unless it is an integer.
std::optional<int64_t> ParseJsonIndex(std::string_view step);

// Makes each row's value by write(row, writer), or NULL where that returns false. The writer is of
// the result's type. Skips the rows in `call.nulls`.
Vector WriteJsonRows(const Call& call, const std::function<bool(size_t, JsonWriter&)>& write);
std::unique_ptr<JsonWriter> MakeJsonWriter(TypeId type);

// A set-returning function that works through its arguments a few rows at a time, so that rows
// which share one large document do not fill the memory.
class RowExpander : public RowGenerator {
 public:
  explicit RowExpander(const Call& call) : call_(call) {}
  std::optional<GeneratedRows> Next() final;

 protected:
  const Call& call() const { return call_; }

 private:
  // Adds the values for one row of arguments, and returns how many there now are in all.
  virtual size_t Expand(size_t row) = 0;
  // Takes away all that were added.
  virtual Vector TakeValues() = 0;

  const Call& call_;
  size_t next_row_ = 0;
  std::unique_ptr<RowGenerator> ready_;
};

template <typename Expander>
std::unique_ptr<RowGenerator> StartExpander(const Call& call) {
  return std::make_unique<Expander>(call);
}

template <typename... Args>
[[noreturn]] void ThrowJsonMisuse(fmt::format_string<Args...> message, Args&&... args) {
  throw SqlError(SqlState::kInvalidParameterValue, message, std::forward<Args>(args)...);
}

}  // namespace threescore
