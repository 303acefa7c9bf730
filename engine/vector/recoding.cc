#include "engine/vector/recoding.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "engine/types/big_endian.h"
#include "engine/types/json/json_forms.h"
#include "engine/types/utf8.h"
#include "engine/vector/string_builder.h"

namespace threescore {
namespace {

// Walks the layouts of types/binary_form.h.
class BinaryRecoder {
 public:
  using Convert = void (CharacterEncoding::*)(std::string_view, std::string&) const;

  BinaryRecoder(const CharacterEncoding& encoding, Convert convert, std::string& out)
      : encoding_(encoding), convert_(convert), out_(out) {}

  void Add(const Type& type, std::string_view form) {
    if (!HoldsText(type)) {
      out_ += form;
    } else if (type.children == nullptr) {
      // The version that jsonb starts with passes for ASCII.
      (encoding_.*convert_)(form, out_);
    } else {
      type.id == TypeId::kArray ? AddArray(type.element(), form) : AddRecord(type, form);
      out_ += form;
    }
  }

 private:
  static constexpr size_t kWordBytes = 4;

  // Copies a word, and returns it; or -1 if there is none.
  int32_t CopyWord(std::string_view& form) {
    if (form.size() < kWordBytes) return -1;
    uint32_t word = 0;
    for (const uint8_t byte : form.substr(0, kWordBytes)) word = word << 8 | byte;
    out_ += form.substr(0, kWordBytes);
    form.remove_prefix(kWordBytes);
    return static_cast<int32_t>(word);
  }

  void AddItem(const Type& type, std::string_view& form) {
    const int32_t length = CopyWord(form);
    if (length < 0) return;
    if (length > std::ssize(form)) {
      out_ += std::exchange(form, {});
      return;
    }
    const size_t start = out_.size();
    Add(type, form.substr(0, length));
    form.remove_prefix(length);
    WriteBigEndian(out_.size() - start, kWordBytes, &out_[start - kWordBytes]);
  }

  void AddArray(const Type& element, std::string_view& form) {
    const int64_t dimensions = CopyWord(form);
    for (int64_t i = 0; i < 2 + 2 * dimensions && form.size() >= kWordBytes; ++i) CopyWord(form);
    while (form.size() >= kWordBytes) AddItem(element, form);
  }

  void AddRecord(const Type& type, std::string_view& form) {
    CopyWord(form);
    for (const Type& field : *type.children) {
      CopyWord(form);
      AddItem(field, form);
    }
  }

  const CharacterEncoding& encoding_;
  Convert convert_;
  std::string& out_;
};

Vector MapRows(const Vector& strings, const auto& append) {
  StringBuilder builder(strings.size);
  std::string bytes;
  for (size_t row = 0; row < strings.size; ++row) {
    bytes.clear();
    if (!strings.IsNull(row)) append(strings.values<std::string_view>()[row], bytes);
    builder.AddRow(bytes);
  }
  Vector result = builder.Finish();
  result.nulls = strings.nulls;
  return result;
}

}  // namespace

bool HoldsText(const Type& type) {
  if (type.children != nullptr) return std::ranges::any_of(*type.children, HoldsText);
  return IsText(type.id) || IsJsonType(type.id) || type.id == TypeId::kEnum ||
         type.id == TypeId::kUnknown;
}

Vector TextFromUtf8(const Vector& texts, const CharacterEncoding& encoding) {
  const std::span rows(texts.values<std::string_view>(), texts.size);
  if (texts.contiguous && !rows.empty() && IsAscii({rows.front().begin(), rows.back().end()}))
    return texts;
  return MapRows(texts, std::bind_front(&CharacterEncoding::AppendFromUtf8, &encoding));
}

Vector BinaryFromUtf8(const Type& type, const Vector& forms, const CharacterEncoding& encoding) {
  if (!HoldsText(type)) return forms;
  return MapRows(forms, [&](std::string_view form, std::string& out) {
    BinaryRecoder(encoding, &CharacterEncoding::AppendFromUtf8, out).Add(type, form);
  });
}

std::string BinaryToUtf8(const Type& type, std::string_view form,
                         const CharacterEncoding& encoding) {
  std::string out;
  BinaryRecoder(encoding, &CharacterEncoding::AppendToUtf8, out).Add(type, form);
  return out;
}

}  // namespace threescore
