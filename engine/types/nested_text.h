// The text forms of arrays and records. The parts that deal only in their items' texts also serve
// loops over vectors.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "engine/types/array_shape.h"
#include "engine/types/text_form.h"

namespace threescore {

// An item's text, without quotes or escapes; nullopt for NULL.
using ItemText = std::optional<std::string_view>;
using ItemSink = std::function<void(ItemText)>;
// The text need last only until the next call.
using ItemSource = std::function<ItemText(size_t index)>;

// Both give each item to `sink`, and throw 22P02.
ArrayShape SplitArrayText(std::string_view text, const ItemSink& sink);
void SplitRecordText(std::string_view text, size_t fields, const ItemSink& sink);

void JoinArrayText(const ArrayShape& shape, const ItemSource& source, std::string& out);
void JoinRecordText(size_t fields, const ItemSource& source, std::string& out);

Value ParseArray(const Type& type, std::string_view text, const FormatSettings& settings);
Value ParseRecord(const Type& type, std::string_view text, const FormatSettings& settings);
void AppendArray(const Type& type, const Value& array, const FormatSettings& settings,
                 std::string& out);
void AppendRecord(const Type& type, const Value& record, const FormatSettings& settings,
                  std::string& out);

}  // namespace threescore
