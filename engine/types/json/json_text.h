#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/types/json/json.h"

namespace threescore {

// A view of one value in the text of a json, which is known to be valid. It has Jsonb's members,
// but finds a part by skipping those before it. Of equal keys the last counts. An empty text is
// null.
class JsonText {
 public:
  JsonText() = default;
  // Drops the white space around it.
  explicit JsonText(std::string_view text);

  std::string_view bytes() const { return text_; }
  JsonKind kind() const;

  size_t size() const;
  // The key lasts only for the call.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    std::string scratch;
    std::string_view key;
    JsonText value;
    for (const char* next = text_.data(); Step(next, key, value);) {
      visit(Unescaped(key, scratch), value);
    }
  }

  std::optional<JsonText> Find(std::string_view key) const;
  std::optional<JsonText> At(int64_t index) const;
  std::string_view AsText(std::string& scratch) const;

 private:
  static std::string_view Unescaped(std::string_view escaped, std::string& scratch);
  // Reads the item after the bracket or comma at `next`, and moves on to the one that follows it.
  bool Step(const char*& next, std::string_view& escaped_key, JsonText& value) const;

  std::string_view text_;
};

}  // namespace threescore
