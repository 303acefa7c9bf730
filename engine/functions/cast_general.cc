// The kernels of cast_kernels.h that serve any type: through text, by typmod, and item by item.
#include "engine/functions/cast.h"
#include "engine/functions/cast_kernels.h"
#include "engine/functions/rowwise.h"
#include "engine/types/typmod.h"
#include "engine/types/utf8.h"
#include "engine/vector/arrays.h"
#include "engine/vector/booleans.h"
#include "engine/vector/transform.h"
#include "engine/vector/wire_form.h"

namespace threescore::casts {
namespace {

// Requires plain strings.
template <typename Shorten>
Vector ShortenEach(Vector texts, const Shorten& shorten) {
  auto shortened = AllocateArray<std::string_view>(texts.size);
  for (size_t row = 0; row < texts.size; ++row) {
    shortened.get()[row] = shorten(texts.values<std::string_view>()[row]);
  }
  texts.data = std::move(shortened);
  texts.contiguous = false;
  return texts;
}

// As a cast it is spelled out, unlike in a result.
std::string_view BoolWord(bool truth) {
  static constexpr char kWords[kBufferSlackBytes + 16] = "falsetrue";
  return truth ? std::string_view(&kWords[5], 4) : std::string_view(kWords, 5);
}

Vector PrintAs(const Call& call, Excess excess) {
  const Type &from = call.argument_types[0], &to = call.result_type;
  Vector texts = from.id == TypeId::kBool && to.id != TypeId::kName ? Rowwise<BoolWord>(call)
                 : from.id == TypeId::kInet && to.id != TypeId::kName
                     ? InetWithPrefix(call)
                     : ToText(from, call.arguments[0], call.environment.format);
  if (from.id == TypeId::kBpchar && to.id != TypeId::kBpchar) {
    texts = ShortenEach(texts, WithoutPadding);
  }
  if (excess == Excess::kCut && to.typmod >= 0) {
    texts = ShortenEach(texts, [&](auto text) { return FirstCharacters(text, to.max_length()); });
  }
  return FromText(to, texts, call.environment.format);
}

Value WithTypmod(const Call& call, const Value& value) {
  return ApplyTypmod(call.result_type, value);
}

Vector CastChild(const Call& call, const Vector& items, size_t child, CastContext context) {
  const Type& from = (*call.argument_types[0].children)[child];
  const Type& to = (*call.result_type.children)[child];
  if (items.size == 0) return Vector::FromValues(to, {});
  const Vector input = Flatten(items);
  std::shared_ptr<void> cache;
  const Vector cast = CastFunction(from, to, context)
                          .run({{&input, 1},
                                {&from, 1},
                                to,
                                input.size,
                                input.nulls.get(),
                                call.environment,
                                cache});
  return Expand(WithNulls(cast, input.nulls));
}

// Only the items of the rows at hand are cast, since others might fail.
Vector CastChildren(const Call& call, CastContext context) {
  if (call.result_type.id == TypeId::kArray) {
    const Vector arrays = PackElements(call.arguments[0]);
    return WithElements(arrays, CastChild(call, FlatElements(arrays), 0, context));
  }
  Vector records = Expand(call.arguments[0]);
  auto fields = std::make_shared<std::vector<Vector>>();
  for (const Vector& field : *records.children) {
    fields->push_back(CastChild(call, WithNulls(field, records.nulls), fields->size(), context));
  }
  records.children = std::move(fields);
  return records;
}

}  // namespace

Vector Keep(const Call& call) { return call.arguments[0]; }
Vector FitTypmod(const Call& call) {
  return InfoOf(call.result_type.id).category == 'D' ? FitTime(call) : Rowwise<WithTypmod>(call);
}
Vector Print(const Call& call) { return PrintAs(call, Excess::kCut); }
Vector PrintWhole(const Call& call) { return PrintAs(call, Excess::kError); }

Vector Read(const Call& call) {
  return FromText(call.result_type, call.arguments[0], call.environment.format);
}

Vector ThroughText(const Call& call) {
  const FormatSettings& format = call.environment.format;
  return FromText(call.result_type, ToText(call.argument_types[0], call.arguments[0], format),
                  format);
}

Vector CastItems(const Call& call) { return CastChildren(call, CastContext::kExplicit); }

Vector AssignItems(const Call& call) { return CastChildren(call, CastContext::kAssignment); }

}  // namespace threescore::casts
