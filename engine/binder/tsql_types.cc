#include <algorithm>
#include <array>

#include "engine/binder/tsql.h"

namespace threescore::binder {
namespace {

using enum TypeId;

struct TsqlType {
  enum class Modifier : uint8_t { kNone, kKept, kDropped, kDigits };

  std::string_view name;
  TypeId id;
  Modifier modifier = Modifier::kNone;
  std::array<int32_t, 2> implied = {-1, -1};  // Modifiers.
  std::string_view greatest;                  // Of an integer that is never negative.
};

constexpr int32_t kMaxTsqlDigits = 7, kMaxDigits = 6;  // Of a second.

// The parser writes tsql_bit for the bit of a statement in T-SQL.
constexpr auto kTypes = std::to_array<TsqlType>({
    {.name = "tsql_bit", .id = kInt2, .greatest = "1"},
    {.name = "tinyint", .id = kInt2, .greatest = "255"},
    {.name = "smallmoney", .id = kNumeric, .implied = {10, 4}},
    {.name = "datetime", .id = kTimestamp, .implied = {3, -1}},
    {.name = "smalldatetime", .id = kTimestamp, .implied = {0, -1}},
    {"datetime2", kTimestamp, TsqlType::Modifier::kDigits},
    {"datetimeoffset", kTimestampTz, TsqlType::Modifier::kDigits},
    {"nvarchar", kVarchar, TsqlType::Modifier::kKept},
    {.name = "sysname", .id = kVarchar, .implied = {128, -1}},
    {"binary", kBytea, TsqlType::Modifier::kDropped},
    {"varbinary", kBytea, TsqlType::Modifier::kDropped},
    {"uniqueidentifier", kUuid},
});

const TsqlType* Find(const ast::TypeName& name) {
  if (!name.name.schema.empty() && name.name.schema != "sys") return nullptr;
  const auto* found = std::ranges::find(kTypes, name.name.name, &TsqlType::name);
  return found != kTypes.end() ? found : nullptr;
}

// Null if `type` is a user's of that name.
const TsqlType* FindRanged(const ast::TypeName& name, const Type& type) {
  const TsqlType* found = type.id == kInt2 && type.domain == nullptr ? Find(name) : nullptr;
  return found != nullptr && !found->greatest.empty() ? found : nullptr;
}

}  // namespace

std::optional<Type> FindTsqlType(const ast::TypeName& name) {
  using enum TsqlType::Modifier;
  const TsqlType* found = Find(name);
  if (found == nullptr) return std::nullopt;
  std::vector<int32_t> modifiers = name.modifiers;
  if (modifiers.size() > (found->modifier == kNone ? 0 : 1)) {
    throw SqlError(SqlState::kSyntaxError, "type modifier is not allowed for type \"{}\"",
                   found->name);
  }
  if (found->modifier == kDropped) modifiers.clear();
  if (found->modifier == kDigits && modifiers == std::vector{kMaxTsqlDigits}) {
    modifiers = {kMaxDigits};
  }
  std::ranges::copy_if(found->implied, std::back_inserter(modifiers),
                       [](int32_t modifier) { return modifier >= 0; });
  return WithModifiers(found->id, modifiers);
}

ExprPtr WithinTsqlRange(ExprPtr cast, const ast::TypeName& name) {
  if (FindRanged(name, cast->type) == nullptr) return cast;
  return CallExactly("tsql_tinyint", {kInt2}, {std::move(cast)});
}

std::optional<ast::Check> ImpliedCheck(const ast::ColumnDefinition& column, const Type& type) {
  const TsqlType* found = FindRanged(column.type, type);
  if (found == nullptr) return std::nullopt;
  const auto node = [](auto kind) { return std::make_shared<ast::Expr>(std::move(kind)); };
  const auto integer = [&](std::string_view digits) {
    return node(ast::Literal{ast::Literal::Kind::kInteger, std::string(digits)});
  };
  return ast::Check{.condition = node(ast::Between{.argument = node(ast::ColumnRef{{column.name}}),
                                                   .low = integer("0"),
                                                   .high = integer(found->greatest)})};
}

}  // namespace threescore::binder
