#include "engine/binder/written_rows.h"

#include <algorithm>

#include "engine/binder/object_names.h"
#include "engine/binder/stored_text.h"
#include "engine/catalog/user_types.h"

namespace threescore::binder {

const NamedObjects* FrozenNames(const Binding& binding) {
  return binding.text != nullptr && !binding.text->catalog ? &binding.text->objects : nullptr;
}

bool HoldsEnum(const Type& type) {
  return type.id == TypeId::kEnum ||
         (type.children && std::ranges::any_of(*type.children, HoldsEnum));
}

FieldPlaces PlacesOfWrittenFields(Binding& binding, const Type& record) {
  const Oid oid = record.WithoutDomain().oid();
  const Relation* relation =
      oid >= kFirstUserOid ? binding.context.catalog.FindRelation(DefinerOf(oid)) : nullptr;
  FieldPlaces places;
  if (relation != nullptr && relation->columns.size() == record.children->size()) {
    if (const NamedObjects* frozen = FrozenNames(binding)) {
      for (const NamedLiteral& literal : frozen->literals) {
        if (literal.type != oid || !literal.text.starts_with('.')) continue;
        const auto field =
            std::ranges::find(relation->columns, literal.value.integer(), &Field::id);
        places.emplace_back();
        if (field != relation->columns.end()) places.back() = field - relation->columns.begin();
      }
    } else {
      FieldsOf(binding, record);  // Freezes them.
    }
  }
  if (!places.empty()) return places;
  for (size_t i = 0; i < record.children->size(); ++i) places.emplace_back(i);
  return places;
}

Type WrittenType(Binding& binding, const Type& type) {
  if (type.children == nullptr) return type;
  std::vector<Type> children;
  if (type.id == TypeId::kRecord) {
    for (const std::optional<size_t>& place : PlacesOfWrittenFields(binding, type)) {
      const bool is_text = !place || HoldsEnum((*type.children)[*place]);
      children.push_back(is_text ? TypeId::kText : WrittenType(binding, (*type.children)[*place]));
    }
  } else {
    children.push_back(WrittenType(binding, type.element()));
  }
  Type written = type;
  written.children = std::make_shared<const std::vector<Type>>(std::move(children));
  return written;
}

Value FromWritten(Binding& binding, const Type& type, const Value& written) {
  if (type.children == nullptr || written.is_null()) return written;
  if (type.id != TypeId::kRecord) {
    if (type.element().children == nullptr) return written;
    std::vector<Value> elements = written.items();
    for (Value& element : elements) element = FromWritten(binding, type.element(), element);
    return Value(std::move(elements), std::string(written.shape()));
  }
  std::vector<Value> fields(type.children->size());
  for (size_t i = 0; const std::optional<size_t>& place : PlacesOfWrittenFields(binding, type)) {
    const Value& field = written.items().at(i++);
    if (!place || field.is_null()) continue;
    const Type& own = (*type.children)[*place];
    fields[*place] = HoldsEnum(own) ? ReadLiteral(binding, own, field.string())
                                    : FromWritten(binding, own, field);
  }
  return Value(std::move(fields));
}

}  // namespace threescore::binder
