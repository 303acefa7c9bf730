// Splitting strings into arrays, and joining arrays into strings.
#include <algorithm>

#include "engine/functions/row_generators.h"
#include "engine/functions/rowwise.h"
#include "engine/types/utf8.h"
#include "engine/vector/arrays.h"
#include "engine/vector/booleans.h"
#include "engine/vector/wire_form.h"

namespace threescore {
namespace {

std::optional<std::string_view> OptionalArgument(const Call& call, size_t index, size_t row) {
  if (index >= call.arguments.size() || call.arguments[index].IsNull(row)) return std::nullopt;
  return StringAt(call.arguments[index], row);
}

// NULL elements are left out, unless there is a text for them.
Vector JoinElements(const Call& call) {
  const Vector arrays = TrimElements(call.arguments[0]);
  const Vector texts =
      ToText(call.argument_types[0].element(), FlatElements(arrays), call.environment.format);
  StringBuilder builder(call.rows);
  for (size_t row = 0; row < call.rows; builder.EndRow(), ++row) {
    const std::string_view separator = StringAt(call.arguments[1], row);
    const std::optional<std::string_view> null_text = OptionalArgument(call, 2, row);
    const ArrayEntry entry = EntryAt(arrays, row);
    bool first = true;
    for (size_t i = entry.offset; i < entry.offset + entry.length; ++i) {
      if (texts.IsNull(i) && !null_text) continue;
      if (!std::exchange(first, false)) builder.Append(separator);
      builder.Append(texts.IsNull(i) ? *null_text : texts.values<std::string_view>()[i]);
    }
  }
  return WithNulls(builder.Finish(),
                   OrMasks(NullRows(arrays), NullRows(call.arguments[1]), call.rows));
}

// No separator splits into characters, and an empty one does not split.
void Split(std::string_view text, std::optional<std::string_view> separator,
           std::vector<std::string_view>& pieces) {
  if (text.empty()) return;
  if (!separator) {
    for (; !text.empty(); text.remove_prefix(pieces.back().size())) {
      pieces.push_back(text.substr(0, CharacterBytes(text[0])));
    }
    return;
  }
  while (!separator->empty()) {
    const size_t end =
        separator->size() == 1 ? text.find(separator->front()) : text.find(*separator);
    if (end == std::string_view::npos) break;
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + separator->size());
  }
  pieces.push_back(text);
}

// The elements point into the strings.
Vector SplitStrings(const Call& call) {
  const Vector& texts = call.arguments[0];
  Vector arrays = Vector::Allocate(Layout::kArray, call.rows);
  auto* const entries = arrays.mutable_values<ArrayEntry>();
  std::vector<std::string_view> pieces;
  for (size_t row = 0; row < call.rows; ++row) {
    const auto first = static_cast<uint32_t>(pieces.size());
    if (!texts.IsNull(row)) Split(StringAt(texts, row), OptionalArgument(call, 1, row), pieces);
    CheckBatchElements(pieces.size());
    entries[row] = {first, static_cast<uint32_t>(pieces.size() - first)};
  }
  Vector elements = Vector::Allocate(Layout::kString, pieces.size());
  std::ranges::copy(pieces, elements.mutable_values<std::string_view>());
  elements.heap = texts.heap;
  if (call.arguments.size() > 2) {
    elements.nulls = AllocateArray<uint8_t>(pieces.size());
    for (size_t row = 0, i = 0; row < call.rows; ++row) {
      const std::optional<std::string_view> null_text = OptionalArgument(call, 2, row);
      for (; i < entries[row].offset + entries[row].length; ++i) {
        elements.nulls.get()[i] = pieces[i] == null_text;
      }
    }
  }
  arrays.children = std::make_shared<std::vector<Vector>>(1, std::move(elements));
  arrays.nulls = NullRows(texts);
  return arrays;
}

std::unique_ptr<RowGenerator> SplitToRows(const Call& call) {
  return ElementsOf(SplitStrings(call));
}

}  // namespace

void RegisterArrayStrings(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(
      registry,
      {{"array_to_string", {kArray, kText}, kText, JoinElements, kStable},
       {"array_to_string", {kArray, kText, kText}, kText, JoinElements, kStable | kSeesNulls}});
  for (const size_t count : {2, 3}) {
    const std::vector<Type> texts(count, kText);
    AddScalar(registry, "string_to_array", texts, Type::ArrayOf(kText), SplitStrings, kSeesNulls);
    registry.Add(TableFunction{{"string_to_table", texts, kText}, SplitToRows}).strict = false;
  }
}

}  // namespace threescore
