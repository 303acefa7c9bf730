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
  kInt4 = 23,
  kText = 25,
  kOid = 26,
  kJson = 114,  // Held as its text.
  kCidr = 650,  // Held as inet is.
  kFloat4 = 700,
  kFloat8 = 701,
  kUnknown = 705,
  kInet = 869,     // Held as a string: see inet.h.
  kBpchar = 1042,  // Held with its padding; comparing and hashing ignore trailing blanks.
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
  kRegtype = 2206,  // Held as a string, so that printing needs no catalog: see regtype.h.
  kRecord = 2249,
  kAny = 2276,    // In signatures only: any type, not cast.
  kArray = 2277,  // In a signature: an array of kAnyElement.
  kVoid = 2278,
  kAnyElement = 2283,   // In signatures only: the same type at each place.
  kAnyNonArray = 2776,  // In signatures only: a kAnyElement that is no array.
  kUuid = 2950,         // 16 bytes, held as a string.
  kEnum = 3500,         // Held as the id of a label. In a signature: a kAnyElement that is an enum.
  kJsonb = 3802,
  kJsonPath = 4072,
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
  Type(TypeId id, int32_t typmod = -1) : id(id), typmod(typmod) {}  // NOLINT: implicit by design.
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
  std::shared_ptr<const TypeDefinition> definition;   // Of an enum, or of a record that has names.
  // Set for a domain, whose base type the other members describe. Running a plan ignores it.
  std::shared_ptr<const TypeDefinition> domain;
  std::shared_ptr<const Collation> collation;  // Of a string type. Null: the default, by bytes.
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
// varbit; inet and cidr; otherwise only a type with itself.
bool SameEqualityFamily(const Type& a, const Type& b);

}  // namespace threescore
