// Which casts exist, and the function that does each.
#include "engine/functions/cast.h"

#include <algorithm>

#include "engine/functions/cast_kernels.h"
#include "engine/functions/rowwise.h"
#include "engine/types/type_definition.h"

namespace threescore {
namespace {

using enum TypeId;
using enum CastContext;
using Kernel = Vector (*)(const Call&);

constexpr std::string_view kCastName = "cast";

// Each widens implicitly to those after it.
constexpr TypeId kNumbers[] = {kInt2, kInt4, kInt8, kNumeric, kFloat4, kFloat8};

struct ListedCast {
  TypeId from, to;
  CastContext context;
  Kernel kernel;
  int traits = 0;
};

// pg_cast, but for those among the numbers and those among the strings.
constexpr ListedCast kListedCasts[] = {
    {kInt2, kOid, kImplicit, casts::ToOid, kNeverFails},
    {kInt4, kOid, kImplicit, casts::ToOid, kNeverFails},
    {kInt8, kOid, kImplicit, casts::ToOid},
    {kOid, kInt4, kAssignment, casts::OidToInt4, kNeverFails},
    {kOid, kInt8, kAssignment, casts::Keep, kNeverFails},
    {kInt4, kBool, kExplicit, casts::IntegerToBool, kNeverFails},
    {kBool, kInt4, kExplicit, casts::Keep, kNeverFails},
    {kInt4, kChar, kExplicit, casts::IntegerToChar},
    {kChar, kInt4, kExplicit, casts::CharToInteger, kNeverFails},
    {kChar, kText, kImplicit, casts::Print, kNeverFails},
    {kText, kChar, kAssignment, casts::Read, kNeverFails},
    {kVarchar, kChar, kAssignment, casts::Read, kNeverFails},
    {kBpchar, kChar, kAssignment, casts::Read, kNeverFails},
    {kJson, kJsonb, kAssignment, casts::ThroughText},
    {kJsonb, kJson, kAssignment, casts::ThroughText},
    {kJsonb, kBool, kExplicit, casts::FromJsonb},
    {kJsonb, kInt2, kExplicit, casts::FromJsonb},
    {kJsonb, kInt4, kExplicit, casts::FromJsonb},
    {kJsonb, kInt8, kExplicit, casts::FromJsonb},
    {kJsonb, kNumeric, kExplicit, casts::FromJsonb},
    {kJsonb, kFloat4, kExplicit, casts::FromJsonb},
    {kJsonb, kFloat8, kExplicit, casts::FromJsonb},
    {kInt4, kBit, kExplicit, casts::IntegerToBits, kNeverFails},
    {kInt8, kBit, kExplicit, casts::IntegerToBits, kNeverFails},
    {kBit, kInt4, kExplicit, casts::BitsToInteger},
    {kBit, kInt8, kExplicit, casts::BitsToInteger},
    {kCidr, kInet, kImplicit, casts::Keep, kNeverFails},
    {kInet, kCidr, kAssignment, casts::InetToCidr, kNeverFails},
    {kRegproc, kRegprocedure, kImplicit, casts::Keep, kNeverFails},
    {kRegprocedure, kRegproc, kImplicit, casts::Keep, kNeverFails},
    {kRegoper, kRegoperator, kImplicit, casts::Keep, kNeverFails},
    {kRegoperator, kRegoper, kImplicit, casts::Keep, kNeverFails},
    {kText, kRegclass, kImplicit, casts::Read, kStable},
    {kVarchar, kRegclass, kImplicit, casts::Read, kStable},
    {kPgNodeTree, kText, kImplicit, casts::Print, kNeverFails},
    {kXid8, kXid, kExplicit, casts::ToOid, kNeverFails},
    {kDate, kTimestamp, kImplicit, casts::DateToTimestamp},
    {kDate, kTimestampTz, kImplicit, casts::DateToTimestampTz, kStable},
    {kTime, kInterval, kImplicit, casts::TimeToInterval, kNeverFails},
    {kTimestamp, kDate, kAssignment, casts::TimestampToDate, kNeverFails},
    {kTimestamp, kTime, kAssignment, casts::TimestampToTime, kNeverFails},
    {kTimestamp, kTimestampTz, kImplicit, casts::TimestampToTimestampTz, kStable},
    {kTimestampTz, kDate, kAssignment, casts::TimestampToDate, kStable},
    {kTimestampTz, kTime, kAssignment, casts::TimestampToTime, kStable},
    {kTimestampTz, kTimestamp, kAssignment, casts::TimestampTzToTimestamp, kStable},
    {kTime, kTimeTz, kImplicit, casts::TimeToTimeTz, kStable},
    {kTimeTz, kTime, kAssignment, casts::TimeTzToTime, kNeverFails},
    {kTimestampTz, kTimeTz, kAssignment, casts::TimestampTzToTimeTz, kStable},
    {kInterval, kTime, kAssignment, casts::IntervalToTime, kNeverFails},
};

const ListedCast* FindListed(TypeId from, TypeId to) {
  static constexpr ListedCast kRelabel = {kOid, kOid, kImplicit, casts::Keep, kNeverFails};
  if ((from == kOid && IsOidAlias(to)) || (IsOidAlias(from) && to == kOid)) return &kRelabel;
  // To and from the integers, regclass and its kin are cast as oid is.
  if (IsInteger(from) && IsOidAlias(to)) to = kOid;
  if (IsOidAlias(from) && IsInteger(to)) from = kOid;
  for (const ListedCast& cast : kListedCasts) {
    if (cast.from == from && cast.to == to) return &cast;
  }
  return nullptr;
}

bool IsNumber(TypeId id) { return std::ranges::find(kNumbers, id) != std::end(kNumbers); }

// The text of these depends on the session's settings.
bool IsTemporal(TypeId id) { return id == kInterval || InfoOf(id).category == 'D'; }

bool Widens(TypeId from, TypeId to) {
  return std::ranges::find(kNumbers, from) <= std::ranges::find(kNumbers, to);
}

bool AreRecords(const Type& from, const Type& to) {
  return from.id == kRecord && to.id == kRecord && from.children != nullptr &&
         to.children != nullptr;
}

// How a cast is done.
struct Method {
  Kernel kernel;
  int traits = 0;
};

// Whether every value of an integer type or numeric fits numeric(p, s) without rounding.
bool FitsExactly(const Type& from, const Type& to) {
  if (from.id == kNumeric && from.typmod < 0) return false;
  const int whole_digits = from.id == kNumeric ? from.precision() - from.scale()
                           : from.id == kInt2  ? 5
                           : from.id == kInt4  ? 10
                                               : 19;
  return to.scale() >= (from.id == kNumeric ? from.scale() : 0) &&
         to.precision() - to.scale() >= whole_digits;
}

Method ChooseForNumbers(const Type& from, const Type& to) {
  const bool widens = Widens(from.id, to.id);
  if (IsFloat(to.id)) {
    if (IsFloat(from.id) && widens) return {casts::Keep, kNeverFails};
    // No float is too small or too large for 38 digits.
    const bool in_range =
        IsInteger(from.id) || (from.id == kNumeric && from.typmod >= 0 &&
                               from.precision() - from.scale() <= 38 && from.scale() <= 38);
    return {casts::ToFloat, in_range ? kNeverFails : 0};
  }
  if (IsInteger(to.id)) return widens ? Method{casts::Keep, kNeverFails} : Method{casts::ToInteger};
  if (IsFloat(from.id)) return {casts::FloatToNumeric, to.typmod < 0 ? kNeverFails : 0};
  if (to.typmod < 0) return {casts::Keep, kNeverFails};
  return {casts::FitNumeric, FitsExactly(from, to) ? kNeverFails : 0};
}

Method ChooseForStrings(const Type& from, const Type& to, CastContext context) {
  const bool long_enough = to.typmod < 0
                               ? to.id != kName || from.id == kName
                               : IsText(from.id) && from.typmod >= 0 && from.typmod <= to.typmod;
  const bool same_padding = to.id == kBpchar ? to.typmod < 0 || from == to : from.id != kBpchar;
  if (IsText(from.id) && long_enough && same_padding) return {casts::Keep, kNeverFails};
  const bool depends_on_settings = IsTemporal(from.id) || IsFloat(from.id) || from.id == kBytea ||
                                   from.id == kEnum || IsOidAlias(from.id) || from.children;
  const int traits = depends_on_settings ? kStable : 0;
  if (context == kExplicit || long_enough || to.id == kName) {
    return {casts::Print, from.children ? traits : traits | kNeverFails};
  }
  return {casts::PrintWhole, traits};
}

Method Choose(const Type& from, const Type& to, CastContext context) {
  if (from.WithoutDomain() == to.WithoutDomain()) return {casts::Keep, kNeverFails};
  if (IsBitString(to.id) && from.representation() == Representation::kString) {
    if (to.typmod >= 0) return {context == kExplicit ? casts::CutBits : casts::Read};
    if (IsBitString(from.id)) return {casts::Keep, kNeverFails};
  }
  if (IsNumber(from.id) && IsNumber(to.id)) return ChooseForNumbers(from, to);
  if (const ListedCast* cast = FindListed(from.id, to.id)) return {cast->kernel, cast->traits};
  if (IsText(to.id)) return ChooseForStrings(from, to, context);
  if (from.id != to.id)
    return {casts::Read,
            IsTemporal(to.id) || to.id == kEnum || IsOidAlias(to.id) || to.children ? kStable : 0};
  if (to.children == nullptr) {
    return to.typmod < 0 ? Method{casts::Keep, kNeverFails} : Method{casts::FitTypmod};
  }
  const bool keeps = std::ranges::equal(
      *from.children, *to.children,
      [&](const Type& a, const Type& b) { return Choose(a, b, context).kernel == casts::Keep; });
  if (keeps) return {casts::Keep, kNeverFails};
  return {context == kExplicit ? casts::CastItems : casts::AssignItems, kStable};
}

}  // namespace

std::optional<CastContext> CastContextOf(const Type& from, const Type& to) {
  if (from.definition && to.definition && from.definition->oid != 0 && to.definition->oid != 0) {
    return from.definition->oid == to.definition->oid ? std::optional(kImplicit) : std::nullopt;
  }
  if (from.id == kArray && to.id == kArray && from.children && to.children) {
    if (to.definition != nullptr) return std::nullopt;
    return CastContextOf(from.element(), to.element());
  }
  if (AreRecords(from, to)) {
    if (from.children->size() != to.children->size()) return std::nullopt;
    CastContext latest = kImplicit;
    for (size_t i = 0; i < from.children->size(); ++i) {
      const auto context = CastContextOf((*from.children)[i], (*to.children)[i]);
      if (!context) return std::nullopt;
      latest = std::max(latest, *context);
    }
    return latest;
  }
  if (from.id == to.id || from.id == kUnknown) return kImplicit;
  if (IsBitString(from.id) && IsBitString(to.id)) return kImplicit;
  if (IsNumber(from.id) && IsNumber(to.id)) return Widens(from.id, to.id) ? kImplicit : kAssignment;
  if (const ListedCast* cast = FindListed(from.id, to.id)) return cast->context;
  if (IsText(from.id) && IsText(to.id)) {
    return from.id == kName && to.id != kText ? kAssignment : kImplicit;
  }
  if (IsText(to.id)) return kAssignment;
  if (IsText(from.id)) return kExplicit;
  return std::nullopt;
}

const ScalarFunction& CastFunction(const Type& from, const Type& to, CastContext context) {
  const Method method = Choose(from, to, context);
  const auto casts = FunctionRegistry::Get().Scalars(kCastName);
  const auto found = std::ranges::find_if(casts, [&](const ScalarFunction* cast) {
    return cast->run == method.kernel && cast->can_fail == ((method.traits & kNeverFails) == 0) &&
           (cast->volatility == Volatility::kStable) == ((method.traits & kStable) != 0);
  });
  CHECK(found != casts.end());
  return **found;
}

bool IsCast(const ScalarFunction& function) { return function.name == kCastName; }

bool KeepsVector(const ScalarFunction& function) { return function.run == casts::Keep; }

// The traits depend on the types and their typmods, so a kernel is registered with each mix of
// them.
void RegisterCasts(FunctionRegistry& registry) {
  std::vector<Kernel> kernels = {casts::Keep,           casts::ToInteger,  casts::ToFloat,
                                 casts::FloatToNumeric, casts::FitNumeric, casts::FitTypmod,
                                 casts::PrintWhole,     casts::CutBits,    casts::CastItems,
                                 casts::AssignItems};
  for (const ListedCast& cast : kListedCasts) {
    if (std::ranges::count(kernels, cast.kernel) == 0) kernels.push_back(cast.kernel);
  }
  for (const Kernel kernel : kernels) {
    for (const int traits : {0, +kNeverFails, +kStable, kNeverFails | kStable}) {
      AddScalars(registry, {{kCastName, {kAny}, kAny, kernel, traits | kInternal}});
    }
  }
}

}  // namespace threescore
