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
  kFloat4 = 700,
  kFloat8 = 701,
  kUnknown = 705,
  kBpchar = 1042,  // Held with its padding; comparing and hashing ignore trailing blanks.
  kVarchar = 1043,
  kDate = 1082,       // Days since 2000-01-01; the int32 extremes are the infinities.
  kTime = 1083,       // Microseconds since midnight.
  kTimestamp = 1114,  // Microseconds since 2000-01-01; the int64 extremes are the infinities.
  kTimestampTz = 1184,
  kInterval = 1186,
  kNumeric = 1700,
  kRecord = 2249,
  kAny = 2276,    // In signatures only: any type, not cast.
  kArray = 2277,  // In a signature: an array of kAnyElement.
  kVoid = 2278,
  kAnyElement = 2283,  // In signatures only: the same type at each place.
  kUuid = 2950,        // 16 bytes, held as a string.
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

enum class Collation : uint8_t { kBytewise };

// What PostgreSQL adds to the typmods of numeric, varchar and char.
inline constexpr int32_t kTypmodOffset = 4;

struct Type {
  Type() = default;
  Type(TypeId id, int32_t typmod = -1) : id(id), typmod(typmod) {}  // NOLINT: implicit by design.
  static Type ArrayOf(Type element);
  static Type RecordOf(std::vector<Type> fields);
  static Type Decimal(int precision, int scale);
  static Type Varchar(int length);
  // Nullopt for a type that we lack.
  static std::optional<Type> FromOid(Oid oid);

  Representation representation() const;
  Oid oid() const;
  // As format_type prints it, such as "character varying(40)".
  std::string ToString() const;
  const Type& element() const { return children->front(); }
  // Each requires a typmod: of numeric(precision, scale), or of varchar(n) and char(n).
  int precision() const { return (typmod - kTypmodOffset) >> 16; }
  int scale() const { return (((typmod - kTypmodOffset) & 0x7ff) ^ 0x400) - 0x400; }
  size_t max_length() const { return typmod - kTypmodOffset; }
  // The same type with no typmod.
  Type Unconstrained() const;
  bool operator==(const Type& other) const;

  void Serialize(ByteWriter& writer) const;
  static Type Deserialize(ByteReader& reader);

  TypeId id = TypeId::kUnknown;
  Collation collation = Collation::kBytewise;
  int32_t typmod = -1;                                // Encoded as PostgreSQL does.
  std::shared_ptr<const std::vector<Type>> children;  // An array's element, or a record's fields.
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

// Whether values of the two types may be compared and hashed together as they are held: the
// integers; the floats; text, varchar and name; otherwise only a type with itself.
bool SameEqualityFamily(const Type& a, const Type& b);

}  // namespace threescore
