// Making json and jsonb values, by one interface.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/types/json/jsonb.h"

namespace threescore {

// What goes between the tokens of one container of a json. PostgreSQL's functions differ in that.
struct JsonSpacing {
  std::string_view comma = ",", colon = ":";
  std::string_view padding;  // Inside each bracket.
};

// Takes one value as a series of calls. In an object, Key comes before each value.
class JsonWriter {
 public:
  virtual ~JsonWriter() = default;

  virtual void Begin(JsonKind container, const JsonSpacing& spacing) = 0;
  void Begin(JsonKind container) { Begin(container, {}); }
  // Changes the spacing for the rest of the open container.
  virtual void SetComma(std::string_view /*comma*/) {}
  virtual void End() = 0;
  virtual void Key(std::string_view key) = 0;

  virtual void String(std::string_view string) = 0;
  // Requires IsJsonNumber(number).
  virtual void Number(std::string_view number) = 0;
  virtual void Bool(bool truth) = 0;
  virtual void Null() = 0;
  // Requires valid text.
  virtual void AddJson(std::string_view text) = 0;
  virtual void AddJsonb(Jsonb value) = 0;

  // The value, as its type holds it. Lasts until the next call.
  std::string_view bytes() const { return bytes_; }
  // Makes ready for another value.
  virtual void Clear() = 0;

 protected:
  std::string bytes_;
};

class JsonTextWriter final : public JsonWriter {
 public:
  using JsonWriter::Begin;
  void Begin(JsonKind container, const JsonSpacing& spacing) override;
  void SetComma(std::string_view comma) override { open_.back().spacing.comma = comma; }
  void End() override;
  void Key(std::string_view key) override;
  void String(std::string_view string) override { AppendJsonString(string, StartItem()); }
  void Number(std::string_view number) override { StartItem() += number; }
  void Bool(bool truth) override { StartItem() += truth ? "true" : "false"; }
  void Null() override { StartItem() += "null"; }
  void AddJson(std::string_view text) override { StartItem() += text; }
  void AddJsonb(Jsonb value) override { AppendJsonbText(value, StartItem()); }
  void Clear() override;

 private:
  struct Open {
    char closer;
    JsonSpacing spacing;
  };

  std::string& StartItem();

  std::vector<Open> open_;
  bool needs_comma_ = false;
};

// Of equal keys the last counts. Throws 54000 for a value past 256 MB.
class JsonbBuilder final : public JsonWriter {
 public:
  using JsonWriter::Begin;
  void Begin(JsonKind container, const JsonSpacing& spacing) override;
  void End() override;
  void Key(std::string_view key) override { AddItem(key); }
  void String(std::string_view string) override { AddTagged(JsonKind::kString, 0, string); }
  void Number(std::string_view number) override;
  void Bool(bool truth) override { AddTagged(JsonKind::kBoolean, truth, ""); }
  void Null() override { AddItem(""); }
  // Takes any text, and throws PostgreSQL's errors for it.
  void AddJson(std::string_view text) override;
  void AddJsonb(Jsonb value) override { AddItem(value.bytes()); }
  void Clear() override;

 private:
  struct Open {
    JsonKind kind;
    size_t first_byte, first_item;
  };
  struct Member {
    std::string_view key, value;
    size_t place;
  };

  void AddItem(std::string_view bytes);
  void AddTagged(JsonKind kind, size_t detail, std::string_view payload);
  // Puts the items of a container into `items_`, in their final order.
  void ListItems(const Open& container);

  // Until a container ends, its items lie in `bytes_` as they came, keys and values by turns.
  std::vector<Open> open_;
  std::vector<uint32_t> item_ends_;
  std::vector<Member> members_;
  std::vector<std::string_view> items_;
  std::string scratch_;
};

// Bytes that are the same for all equal values. Unless a number ends in a decimal zero they are the
// value's own; otherwise they last until `scratch` is used again.
std::string_view CanonicalBytes(Jsonb value, JsonbBuilder& scratch);

}  // namespace threescore
