#include "engine/binder/overload.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "engine/base/error.h"
#include "engine/functions/cast.h"

namespace threescore::binder {
namespace {

using Candidates = std::vector<const Signature*>;

constexpr char kStringCategory = 'S';

bool IsUnknown(const Type& type) { return type.id == TypeId::kUnknown; }
bool IsAnyArray(const Type& type) {
  return IsPolymorphic(type) && type.representation() == Representation::kArray;
}
bool IsAnyRecord(const Type& type) { return type.id == TypeId::kRecord && !type.children; }

const Type& Declared(const Signature& signature, size_t position) {
  return signature.arguments[std::min(position, signature.arguments.size() - 1)];
}

// What kAnyElement stands for: the widest type that the arguments give it, kUnknown if none does,
// and nullopt if they disagree.
std::optional<Type> ElementType(const Signature& signature, std::span<const Type> arguments) {
  Type element;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Type& declared = Declared(signature, i);
    if (!IsPolymorphic(declared) || IsUnknown(arguments[i])) continue;
    if (IsAnyArray(declared) && arguments[i].id != TypeId::kArray) return std::nullopt;
    const Type& given = IsAnyArray(declared) ? arguments[i].element() : arguments[i];
    if (CoercesImplicitly(element, given) &&
        (IsUnknown(element) || !CoercesImplicitly(given, element))) {
      element = given.Unconstrained();
    } else if (!CoercesImplicitly(given, element)) {
      return std::nullopt;
    }
  }
  return element;
}

bool Accepts(const Signature& signature, std::span<const Type> arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Type& declared = Declared(signature, i);
    if (declared.id == TypeId::kAny || IsPolymorphic(declared)) continue;
    if (IsAnyRecord(declared) ? arguments[i].id != TypeId::kRecord
                              : !CoercesImplicitly(arguments[i], declared)) {
      return false;
    }
  }
  return ElementType(signature, arguments).has_value();
}

bool IsExact(const Type& given, const Type& declared) {
  return given.id == declared.id && !IsAnyArray(declared) &&
         (IsAnyRecord(declared) || SameBaseType(given, declared));
}

const Signature* FindExact(const Candidates& candidates, std::span<const Type> arguments) {
  for (const Signature* candidate : candidates) {
    if (std::ranges::equal(arguments, candidate->arguments, IsExact)) return candidate;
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
  if (a.id != b.id) return false;
  if (!a.children || !b.children) return a.children == b.children;
  return std::ranges::equal(*a.children, *b.children, SameBaseType);
}

bool CoercesImplicitly(const Type& from, const Type& to) {
  return IsUnknown(from) || SameBaseType(from, to) ||
         CastContextOf(from, to) == CastContext::kImplicit;
}

char CategoryOf(const Type& type) {
  if (type.id == TypeId::kAny || IsPolymorphic(type)) return 'P';
  return type.id == TypeId::kArray ? 'A' : InfoOf(type.id).category;
}

bool IsPreferred(const Type& type) { return CategoryOf(type) != 'P' && InfoOf(type.id).preferred; }

std::string TypeLabel(const Type& type) {
  if (type.id == TypeId::kArray) return TypeLabel(type.element()) + "[]";
  return std::string(InfoOf(type.id).sql_name);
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
  Type element = ElementType(signature, arguments).value();
  const auto real = [&](const Type& declared) -> Type {
    if (!IsPolymorphic(declared)) return declared;
    if (IsUnknown(element)) {
      throw SqlError(SqlState::kDatatypeMismatch,
                     "could not determine polymorphic type because input has type unknown");
    }
    if (!IsAnyArray(declared)) return element;
    if (element.id == TypeId::kArray) throw NotSupported("a multidimensional array");
    return Type::ArrayOf(element);
  };
  CallTypes types{.result = real(signature.result)};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Type& declared = Declared(signature, i);
    if (IsAnyRecord(declared) && IsUnknown(arguments[i])) {
      throw NotSupported("input of anonymous composite types");
    }
    const bool takes_any = declared.id == TypeId::kAny || IsAnyRecord(declared);
    types.arguments.push_back(takes_any ? arguments[i] : real(declared));
  }
  return types;
}

}  // namespace threescore::binder
