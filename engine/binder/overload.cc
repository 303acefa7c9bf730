#include "engine/binder/overload.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "engine/base/error.h"
#include "engine/binder/collations.h"
#include "engine/functions/cast.h"
#include "engine/types/collation.h"
#include "engine/types/type_definition.h"

namespace threescore::binder {
namespace {

using Candidates = std::vector<const Signature*>;

constexpr char kStringCategory = 'S';

bool IsUnknown(const Type& type) { return type.id == TypeId::kUnknown; }
bool IsArray(const Type& type) { return type.representation() == Representation::kArray; }
bool IsAnyRecord(const Type& type) { return type.id == TypeId::kRecord && !type.children; }
bool IsAnyCompatible(const Type& type) { return type.id >= TypeId::kAnyCompatible; }

Oid NamedOid(const Type& type) { return type.definition != nullptr ? type.definition->oid : 0; }

const Type& Declared(const Signature& signature, size_t position) {
  return signature.arguments[std::min(position, signature.arguments.size() - 1)];
}

// What the two families of polymorphic types stand for in one call.
struct PolymorphicTypes {
  Type element;  // Unknown if no argument gives it.
  Type compatible;
};

// Nullopt if the arguments disagree.
std::optional<PolymorphicTypes> ResolvePolymorphic(const Signature& signature,
                                                   std::span<const Type> arguments) {
  std::vector<Type> elements, compatibles;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Type& declared = Declared(signature, i);
    if (!IsPolymorphic(declared) || IsUnknown(arguments[i])) continue;
    if (IsArray(declared) && !IsArray(arguments[i])) return std::nullopt;
    (IsAnyCompatible(declared) ? compatibles : elements)
        .push_back(IsArray(declared) ? arguments[i].element() : arguments[i]);
  }
  if (std::ranges::adjacent_find(elements, std::not_fn(SameBaseType)) != elements.end()) {
    return std::nullopt;
  }
  const TypeChoice common = ChooseCommonType(compatibles);
  if (common.other_category || common.unconvertible) return std::nullopt;
  PolymorphicTypes types{
      elements.empty() ? Type() : ChooseCommonType(elements).type.Unconstrained(),
      common.type.Unconstrained()};
  const auto is_broken = [&](const Type& declared) {
    if (!IsPolymorphic(declared)) return false;
    if (declared.id == TypeId::kEnum) return types.element.id != TypeId::kEnum;
    if (declared.id == TypeId::kAnyNonArray) return IsArray(types.element);
    return declared.id == TypeId::kAnyCompatibleNonArray && IsArray(types.compatible);
  };
  if (std::ranges::any_of(signature.arguments, is_broken)) return std::nullopt;
  return types;
}

bool Accepts(const Signature& signature, std::span<const Type> arguments) {
  bool is_polymorphic = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Type& declared = Declared(signature, i);
    is_polymorphic |= IsPolymorphic(declared);
    if (declared.id == TypeId::kAny || IsPolymorphic(declared) || IsUnknown(arguments[i])) continue;
    if (IsAnyRecord(declared) ? arguments[i].id != TypeId::kRecord
                              : !CoercesImplicitly(arguments[i], declared)) {
      return false;
    }
  }
  return !is_polymorphic || ResolvePolymorphic(signature, arguments).has_value();
}

// A domain counts as its base type, unless the very same one is declared.
bool IsExact(const Type& given, const Type& declared) {
  if (given.id != declared.id || IsPolymorphic(declared)) return false;
  if (declared.domain != nullptr) return given.oid() == declared.oid();
  return IsAnyRecord(declared) ? NamedOid(given) == 0 : SameBaseType(given, declared);
}

bool IsIdentical(const Type& given, const Type& declared) {
  return IsExact(given, declared) && given.oid() == declared.oid();
}

Type WithoutDomains(const Type& type) {
  return type.id == TypeId::kArray ? Type::ArrayOf(type.element().WithoutDomain())
                                   : type.WithoutDomain();
}

const Signature* FindExact(const Candidates& candidates, std::span<const Type> arguments) {
  for (const Signature* candidate : candidates) {
    if (std::ranges::equal(arguments, candidate->arguments, IsIdentical)) return candidate;
  }
  return nullptr;
}

// Keeps the candidates for which `counts` holds at the most positions.
void KeepMost(Candidates& candidates, std::span<const Type> arguments,
              bool (*counts)(const Type& given, const Type& declared)) {
  const auto score = [&](const Signature* candidate) {
    size_t total = 0;
    for (size_t i = 0; i < arguments.size(); ++i) {
      total += !IsUnknown(arguments[i]) && counts(arguments[i], Declared(*candidate, i)) ? 1 : 0;
    }
    return total;
  };
  size_t best = 0;
  for (const Signature* candidate : candidates) best = std::max(best, score(candidate));
  std::erase_if(candidates, [&](const Signature* candidate) { return score(candidate) < best; });
}

bool IsExactOrPreferred(const Type& given, const Type& declared) {
  return IsExact(given, declared) ||
         (IsPreferred(declared) && CategoryOf(declared) == CategoryOf(given));
}

// An unknown argument is a string if any candidate takes one there, or else of the one category
// that they all take; within the category, a preferred type wins.
void NarrowByUnknowns(Candidates& candidates, std::span<const Type> arguments) {
  Candidates kept = candidates;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!IsUnknown(arguments[i])) continue;
    const auto category_of = [i](const Signature* s) { return CategoryOf(Declared(*s, i)); };
    const auto count = [&](char category) {
      return static_cast<size_t>(std::ranges::count(candidates, category, category_of));
    };
    const char category = count(kStringCategory) > 0 ? kStringCategory : category_of(candidates[0]);
    if (category != kStringCategory && count(category) < candidates.size()) return;
    const bool has_preferred = std::ranges::any_of(candidates, [&](const Signature* s) {
      return category_of(s) == category && IsPreferred(Declared(*s, i));
    });
    std::erase_if(kept, [&](const Signature* s) {
      return category_of(s) != category || (has_preferred && !IsPreferred(Declared(*s, i)));
    });
  }
  if (!kept.empty()) candidates = std::move(kept);
}

// The arguments with the unknown ones of the same type as the others, if those have just one.
std::optional<std::vector<Type>> AssumeOneType(std::span<const Type> arguments) {
  const auto known = std::ranges::find_if_not(arguments, IsUnknown);
  if (known == arguments.end()) return std::nullopt;
  for (const Type& type : arguments) {
    if (!IsUnknown(type) && !SameBaseType(type, *known)) return std::nullopt;
  }
  return std::vector<Type>(arguments.size(), *known);
}

}  // namespace

bool SameBaseType(const Type& a, const Type& b) {
  if (a.id != b.id || NamedOid(a) != NamedOid(b)) return false;
  if (!a.children || !b.children) return a.children == b.children;
  return std::ranges::equal(*a.children, *b.children, SameBaseType);
}

bool CoercesImplicitly(const Type& from, const Type& to) {
  return IsUnknown(from) || SameBaseType(from, to) ||
         CastContextOf(from, to) == CastContext::kImplicit;
}

char CategoryOf(const Type& type) {
  if (IsPolymorphic(type)) return 'P';
  if (type.id == TypeId::kArray) return 'A';
  if (NamedOid(type) != 0) return type.id == TypeId::kEnum ? 'E' : 'C';
  return InfoOf(type.id).category;
}

bool IsPreferred(const Type& type) { return type.domain == nullptr && InfoOf(type.id).preferred; }

std::string TypeLabel(const Type& type) { return type.Unconstrained().ToString(); }

TypeChoice ChooseCommonType(std::span<const Type> types) {
  const Type* best = nullptr;
  for (const Type& type : types) {
    if (IsUnknown(type) || (best != nullptr && SameBaseType(*best, type))) continue;
    if (best != nullptr && CategoryOf(*best) != CategoryOf(type)) {
      return {*best, &type - types.data()};
    }
    if (best == nullptr || (!InfoOf(best->id).preferred && CoercesImplicitly(*best, type) &&
                            !CoercesImplicitly(type, *best))) {
      best = &type;
    }
  }
  if (best == nullptr) return {};
  const auto all = [&](const auto& test) { return std::ranges::all_of(types, test); };
  if (all([&](const Type& type) { return type == *best; })) return {*best};
  if (all([&](const Type& type) { return WithCollation(type, CollationOf(*best)) == *best; })) {
    return {*best};
  }
  const bool shares_elements = all([&](const Type& type) {
    return IsUnknown(type) || type.WithoutDomain().oid() == best->WithoutDomain().oid();
  });
  TypeChoice choice{
      (shares_elements ? best->WithoutDomain() : WithoutDomains(*best)).Unconstrained()};
  for (size_t i = types.size(); i-- > 0;) {
    if (!CoercesImplicitly(types[i], *best)) choice.unconvertible = i;
  }
  return choice;
}

std::vector<const Signature*> BestOverloads(std::span<const Signature* const> candidates,
                                            std::span<const Type> arguments, bool is_operator) {
  Candidates best;
  for (const Signature* candidate : candidates) {
    const size_t declared = candidate->arguments.size();
    if (candidate->variadic ? arguments.size() >= declared : arguments.size() == declared) {
      best.push_back(candidate);
    }
  }
  const std::optional<std::vector<Type>> assumed = AssumeOneType(arguments);
  if (const Signature* exact = FindExact(best, is_operator && assumed ? *assumed : arguments)) {
    return {exact};
  }
  std::erase_if(best, [&](const Signature* s) { return !Accepts(*s, arguments); });
  KeepMost(best, arguments, IsExact);
  KeepMost(best, arguments, IsExactOrPreferred);
  if (best.size() > 1) NarrowByUnknowns(best, arguments);
  if (best.size() > 1 && assumed) {
    Candidates kept = best;
    std::erase_if(kept, [&](const Signature* s) { return !Accepts(*s, *assumed); });
    if (kept.size() == 1) return kept;
  }
  return best;
}

CallTypes Instantiate(const Signature& signature, std::span<const Type> arguments) {
  const std::optional<PolymorphicTypes> polymorphic = ResolvePolymorphic(signature, arguments);
  if (!polymorphic) {
    throw SqlError(SqlState::kDatatypeMismatch, "arguments of polymorphic types are not all alike");
  }
  const auto real = [&](const Type& declared) -> Type {
    if (!IsPolymorphic(declared)) return declared;
    const Type& element =
        IsAnyCompatible(declared) ? polymorphic->compatible : polymorphic->element;
    if (IsUnknown(element)) {
      throw SqlError(SqlState::kDatatypeMismatch,
                     "could not determine polymorphic type because input has type unknown");
    }
    return IsArray(declared) ? ArrayTypeOf(element) : element;
  };
  CallTypes types{.result = real(signature.result)};
  if (types.result.id == TypeId::kRecord && !IsPolymorphic(signature.result) &&
      types.result.children != nullptr) {
    auto fields = std::make_shared<std::vector<Type>>();
    std::ranges::transform(*types.result.children, std::back_inserter(*fields), real);
    types.result.children = std::move(fields);
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Type& declared = Declared(signature, i);
    if (IsAnyRecord(declared) && IsUnknown(arguments[i])) {
      throw NotSupported("input of anonymous composite types");
    }
    const bool takes_any = declared.id == TypeId::kAny || IsAnyRecord(declared);
    types.arguments.push_back(takes_any ? arguments[i] : real(declared));
  }
  ApplyCollation(signature.name, arguments, types);
  return types;
}

Type ArrayTypeOf(const Type& element) {
  if (element.id == TypeId::kArray && element.domain != nullptr) {
    throw NotSupported("an array of a domain over an array");
  }
  if (element.id == TypeId::kArray || element.id == TypeId::kVoid || IsUnknown(element)) {
    throw SqlError(SqlState::kUndefinedObject, "could not find array type for data type {}",
                   TypeLabel(element));
  }
  return Type::ArrayOf(element);
}

}  // namespace threescore::binder
