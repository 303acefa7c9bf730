#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace threescore {

class ByteReader;
class ByteWriter;
struct Collation;
struct TypeDefinition;

using Int128 = __int128;
using UInt128 = unsigned __int128;
using Oid = uint32_t;

// Numbered as PostgreSQL's pg_type, which makes the numbers fit for storing.
enum class TypeId : uint16_t {
  kBool = 16,
  kBytea = 17,
  kChar = 18,  // "char": one byte.
  kName = 19,
  kInt8 = 20,
  kInt2 = 21,
  kInt2Vector = 22,  // Never the id of a Type, which makes it an array: see IsCatalogVector.
  kInt4 = 23,
  kRegproc = 24,  // The reg types are held as the oid: see IsOidAlias.
  kText = 25,
  kOid = 26,
  kTid = 27,  // Held as block << 16 | offset.
  kXid = 28,
  kCid = 29,
  kOidVector = 30,    // Like kInt2Vector.
  kJson = 114,        // Held as its text.
  kPgNodeTree = 194,  // A string that only the system catalogs can make.
  kCidr = 650,        // Held as inet is.
  kFloat4 = 700,
  kFloat8 = 701,
  kUnknown = 705,
  kInet = 869,      // Held as a string: see inet.h.
  kAclItem = 1033,  // Held as its text.
  kBpchar = 1042,   // Held with its padding; comparing and hashing ignore trailing blanks.
  kVarchar = 1043,
  kDate = 1082,       // Days since 2000-01-01; the int32 extremes are the infinities.
  kTime = 1083,       // Microseconds since midnight.
  kTimestamp = 1114,  // Microseconds since 2000-01-01; the int64 extremes are the infinities.
  kTimestampTz = 1184,
  kInterval = 1186,
  kTimeTz = 1266,  // Held as one integer that orders by the time in UTC, then by the zone.
  kBit = 1560,     // Held as a string of the characters 0 and 1, like kVarbit.
  kVarbit = 1562,
  kNumeric = 1700,
  kRegprocedure = 2202,
  kRegoper = 2203,
  kRegoperator = 2204,
  kRegclass = 2205,
  kRegtype = 2206,
  kRecord = 2249,
  kAny = 2276,    // In signatures only: any type, not cast.
  kArray = 2277,  // In a signature: an array of kAnyElement.
  kVoid = 2278,
  kAnyElement = 2283,   // In signatures only: the same type at each place.
  kAnyNonArray = 2776,  // In signatures only: a kAnyElement that is no array.
  kUuid = 2950,         // 16 bytes, held as a string.
  kPgLsn = 3220,        // Held as kXid8 is: see FlipSign in catalog_types.h.
  kPgNdistinct = 3361,  // Has no values, nor have kPgDependencies and kPgMcvList.
  kPgDependencies = 3402,
  kEnum = 3500,  // Held as the id of a label. In a signature: a kAnyElement that is an enum.
  kRegconfig = 3734,
  kRegdictionary = 3769,
  kJsonb = 3802,
  kJsonPath = 4072,
  kRegnamespace = 4089,
  kRegrole = 4096,
  kRegcollation = 4191,
  kPgMcvList = 5017,
  kXid8 = 5069,
  kAnyCompatible = 5077,  // In signatures only: the common type of all such places.
  kAnyCompatibleArray = 5078,
  kAnyCompatibleNonArray = 5079,
};

// How a type's values are held in a Value and in a Vector.
enum class Representation : uint8_t {
  kInteger,  // Also bool, "char", oid, date, time and the timestamps.
  kFloat,    // float4 too is held as a double, rounded to float precision.
  kNumeric,
  kString,
  kInterval,
  kArray,
  kRecord,
};

// How an expression came by its collation. Only the binder asks, and equality of types ignores it.
// kDatabase is the default of a database that has one, and gives way to any other.
enum class CollationSource : uint8_t { kImplicit, kExplicit, kConflict, kDatabase };

// What PostgreSQL adds to the typmods of numeric, varchar and char.
inline constexpr int32_t kTypmodOffset = 4;

struct Type {
  Type() = default;
  Type(TypeId id, int32_t typmod = -1) : id(id), typmod(typmod) {  // NOLINT: implicit by design.
    if (id == TypeId::kInt2Vector || id == TypeId::kOidVector) BecomeArray();
  }
  static Type ArrayOf(Type element);
  // An anonymous record. With no `names`, its fields are f1, f2 and so on.
  static Type RecordOf(std::vector<Type> fields, std::vector<std::string> names = {});
  static Type Decimal(int precision, int scale);
  static Type Varchar(int length);
  // Of a built-in type. Nullopt for one that we lack.
  static std::optional<Type> FromOid(Oid oid);

  Representation representation() const;
  Oid oid() const;
  // As format_type prints it, such as "character varying(40)".
  std::string ToString() const;
  const Type& element() const { return children->front(); }
  // Requires a record.
  std::string field_name(size_t field) const;
  // Each requires a typmod: of numeric(precision, scale), or of varchar(n) and char(n).
  int precision() const { return (typmod - kTypmodOffset) >> 16; }
  int scale() const { return (((typmod - kTypmodOffset) & 0x7ff) ^ 0x400) - 0x400; }
  size_t max_length() const { return typmod - kTypmodOffset; }
  // The same type with no typmod.
  Type Unconstrained() const;
  // The type beneath its domain, if it has one.
  Type WithoutDomain() const;
  bool operator==(const Type& other) const;

  void Serialize(ByteWriter& writer) const;
  static Type Deserialize(ByteReader& reader);

  TypeId id = TypeId::kUnknown;
  CollationSource collation_source = CollationSource::kImplicit;
  int32_t typmod = -1;                                // Encoded as PostgreSQL does.
  std::shared_ptr<const std::vector<Type>> children;  // An array's element, or a record's fields.
  // Of an enum, of a record that has names, or of a built-in array that has a name of its own.
  std::shared_ptr<const TypeDefinition> definition;
  // Set for a domain, whose base type the other members describe. Running a plan ignores it.
  std::shared_ptr<const TypeDefinition> domain;
  std::shared_ptr<const Collation> collation;  // Of a string type. Null: the default, by bytes.

 private:
  void BecomeArray();
};

// A row of pg_type.
struct TypeInfo {
  TypeId id;
  std::string_view name;      // "int4"
  std::string_view sql_name;  // "integer"
  Representation representation;
  int16_t length;  // typlen
  char category;   // typcategory
  bool preferred;  // typispreferred
  Oid array_oid;
};
const std::vector<TypeInfo>& AllTypes();
const TypeInfo& InfoOf(TypeId id);

// Applies the modifiers as written, such as {7, 2}, with PostgreSQL's checks.
Type WithModifiers(Type type, const std::vector<int32_t>& modifiers);

constexpr bool IsInteger(TypeId id) {
  return id == TypeId::kInt2 || id == TypeId::kInt4 || id == TypeId::kInt8;
}
constexpr bool IsFloat(TypeId id) { return id == TypeId::kFloat4 || id == TypeId::kFloat8; }
// text, varchar, char(n) and name.
constexpr bool IsText(TypeId id) {
  return id == TypeId::kText || id == TypeId::kVarchar || id == TypeId::kBpchar ||
         id == TypeId::kName;
}

constexpr bool IsBitString(TypeId id) { return id == TypeId::kBit || id == TypeId::kVarbit; }
constexpr bool IsNetworkAddress(TypeId id) { return id == TypeId::kInet || id == TypeId::kCidr; }

// regclass and its kin: oids that print as names, through FormatSettings::names.
constexpr bool IsOidAlias(TypeId id) {
  using enum TypeId;
  return id == kRegproc || (id >= kRegprocedure && id <= kRegtype) || id == kRegconfig ||
         id == kRegdictionary || (id >= kRegnamespace && id <= kRegcollation);
}
// Whether it is one, or has one among its items. Only the control node can print and read those.
bool HoldsOidAlias(const Type& type);
// int2vector and oidvector: arrays whose subscripts start at 0, and whose text has no braces.
bool IsCatalogVector(const Type& type);

// Whether it stands in a signature for a type that the arguments decide.
bool IsPolymorphic(const Type& type);
// False for a type with no equality and no order, such as json, and for what holds one.
bool IsComparable(const Type& type);

// Whether values may be tested for equality, or ordered, by their integers or bytes (those of
// char(n) without the padding). Otherwise vector/compared_form.h gives a form that may be. An array
// or record is if its items are.
bool EqualsAsHeld(const Type& type);
bool OrdersAsHeld(const Type& type);

// Whether values of the two types may be compared and hashed together as they are held: the
// integers; the floats; text, varchar and name, if their collations agree on equality; bit and
// varbit; inet and cidr; oid and its aliases; otherwise only a type with itself.
bool SameEqualityFamily(const Type& a, const Type& b);

}  // namespace threescore
