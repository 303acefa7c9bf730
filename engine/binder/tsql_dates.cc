// DATEADD, DATEDIFF and DATEPART. The part is known now, so each becomes the kernels for just that
// (functions/tsql_dates.h). A timestamptz is read on the session's calendar.
#include "engine/functions/tsql_dates.h"

#include <algorithm>
#include <array>

#include "engine/binder/expressions.h"
#include "engine/binder/overload.h"
#include "engine/binder/tsql.h"
#include "engine/types/calendar.h"
#include "engine/types/scan.h"

namespace threescore::binder {
namespace {

using enum TypeId;
using enum CalendarPart;

struct DatePart {
  std::array<std::string_view, 3> names;
  // It is a number of months, days or microseconds, unless it can only be read.
  int64_t months = 0, days = 0, micros = 0;
  CalendarPart read = kDays, counted = kDays;
  int64_t cycle = 0;  // In microseconds, for a part of the time of day.
  int64_t scale = 1;  // How many of it each of `micros` has.
};

constexpr auto kParts = std::to_array<DatePart>({
    {.names = {"year", "yy", "yyyy"}, .months = 12, .read = kYear, .counted = kYear},
    {.names = {"quarter", "qq", "q"}, .months = 3, .read = kQuarter, .counted = kQuarters},
    {.names = {"month", "mm", "m"}, .months = 1, .read = kMonth, .counted = kMonths},
    {.names = {"week", "wk", "ww"}, .days = 7, .read = kWeek, .counted = kWeeks},
    {.names = {"day", "dd", "d"}, .days = 1, .read = kDay},
    {.names = {"dayofyear", "dy", "y"}, .days = 1, .read = kDayOfYear},
    {.names = {"weekday", "dw", "w"}, .days = 1, .read = kWeekday},
    {.names = {"iso_week", "isowk", "isoww"}, .read = kIsoWeek},
    {.names = {"hour", "hh"}, .micros = kMicrosPerHour, .cycle = kMicrosPerDay},
    {.names = {"minute", "mi", "n"}, .micros = kMicrosPerMinute, .cycle = kMicrosPerHour},
    {.names = {"second", "ss", "s"}, .micros = kMicrosPerSecond, .cycle = kMicrosPerMinute},
    {.names = {"millisecond", "ms"}, .micros = 1000, .cycle = kMicrosPerSecond},
    {.names = {"microsecond", "mcs"}, .micros = 1, .cycle = kMicrosPerSecond},
    {.names = {"nanosecond", "ns"}, .micros = 1, .cycle = kMicrosPerSecond, .scale = 1000},
    {.names = {"tzoffset", "tz"}},
});

// Where T-SQL counts days from, and the day of a time alone.
constexpr int64_t kFirstDate = DateFromCivil({1900, 1, 1});

ExprPtr Integer(auto value, TypeId type = kInt8) {
  return MakeConstant(Value(static_cast<int64_t>(value)), type);
}

ExprPtr As(ExprPtr value, TypeId type) {
  if (value->type.id == type) return value;
  if (value->type.id == kTime) {
    value = CallExactly("+", {kDate, kTime}, {Integer(kFirstDate, kDate), std::move(value)});
  }
  return MakeCast(std::move(value), type, CastContext::kExplicit);
}

// A bare word, or else a string.
const DatePart& PartOf(const ast::FunctionCall& call) {
  const ast::Expr& syntax = *call.arguments[0];
  const auto* word = syntax.As<ast::ColumnRef>();
  const auto* literal = syntax.As<ast::Literal>();
  const std::string name = word != nullptr && word->names.size() == 1 ? word->names[0]
                           : literal != nullptr                       ? LowerAscii(literal->text)
                                                                      : "";
  const auto* part = std::ranges::find_if(kParts, [&](const DatePart& each) {
    return !name.empty() && std::ranges::count(each.names, name) > 0;
  });
  const bool can_count = part != kParts.end() && part->months + part->days + part->micros > 0;
  if (can_count || (part != kParts.end() && call.name.name == "datepart")) return *part;
  throw SqlError(SqlState::kInvalidParameterValue, "invalid first argument of {}", call.name.name)
      .Hint("Write year, quarter, month, week, day, hour, minute, second or the like.")
      .At(syntax.offset);
}

// Gives a date, time, timestamp or timestamptz. A string is a timestamp, and an integer a day.
ExprPtr BindMoment(Scope& scope, const ast::Expr& syntax) {
  const Operand operand = BindExpr(scope, syntax);
  const TypeId type = operand.type().id;
  if (type == kDate || type == kTime || type == kTimestamp || type == kTimestampTz) {
    return operand.expr;
  }
  if (!IsInteger(type)) return ConvertArgument(scope.binding, operand, kTimestamp);
  return As(CallExactly("+", {kDate, kInt4}, {Integer(kFirstDate, kDate), As(operand.expr, kInt4)}),
            kTimestamp);
}

// A fraction is cut off.
ExprPtr BindCount(Scope& scope, const ast::Expr& syntax) {
  const Operand count = BindExpr(scope, syntax);
  if (count.type().id != kNumeric && !IsFloat(count.type().id)) {
    return ConvertArgument(scope.binding, count, kInt4);
  }
  const TypeId type = count.type().id == kNumeric ? kNumeric : kFloat8;
  return As(CallExactly("trunc", {type}, {As(count.expr, type)}), kInt4);
}

ExprPtr Calendar(CalendarPart part, ExprPtr moment) {
  return CallExactly("tsql_calendar", {kInt8, kDate},
                     {Integer(part), As(std::move(moment), kDate)});
}

ExprPtr Clock(const DatePart& part, int64_t cycle, ExprPtr moment, TypeId type) {
  return CallExactly("tsql_clock", {kInt8, kInt8, type},
                     {Integer(part.micros), Integer(cycle), As(std::move(moment), type)});
}

ExprPtr Times(ExprPtr count, int64_t factor) {
  if (factor == 1) return count;
  const TypeId type = count->type.id;
  return CallExactly("*", {type, type}, {std::move(count), Integer(factor, type)});
}

}  // namespace

ExprPtr BindDateAdd(Scope& scope, const ast::FunctionCall& call) {
  const DatePart& part = PartOf(call);
  ExprPtr count = BindCount(scope, *call.arguments[1]);
  const ExprPtr moment = BindMoment(scope, *call.arguments[2]);
  const TypeId type = moment->type.id;
  if (type == (part.micros > 0 ? kDate : kTime)) {
    throw SqlError(SqlState::kFeatureNotSupported, "unit \"{}\" not supported for type {}",
                   part.names[0], TypeLabel(moment->type))
        .At(call.arguments[0]->offset);
  }
  if (part.scale > 1) {
    count = CallExactly("/", {kInt4, kInt4}, {count, Integer(part.scale, kInt4)});
  }
  if (part.days > 0 && type == kDate) {
    return CallExactly("+", {kDate, kInt4}, {moment, Times(count, part.days)});
  }
  const TypeId held = type == kTimestampTz && part.micros == 0 ? kTimestamp : type;
  if (part.months > 0 && held == kTimestamp && count->kind == ExprKind::kConstant) {
    const ExprPtr months = CallExactly(
        "*", {kInterval, kFloat8},
        {MakeConstant(Value(Interval{.months = static_cast<int32_t>(part.months)}), kInterval),
         As(count, kFloat8)});
    return As(CallExactly("+", {kTimestamp, kInterval}, {As(moment, held), months}), type);
  }
  const int64_t step = part.months + part.days * kMicrosPerDay + part.micros;
  return As(CallExactly(part.months > 0 ? "tsql_add_months" : "tsql_add_micros",
                        {kInt8, kInt4, held}, {Integer(step), count, As(moment, held)}),
            type);
}

// It counts the boundaries between the two, not whole parts.
ExprPtr BindBigDateDiff(Scope& scope, const ast::FunctionCall& call) {
  const DatePart& part = PartOf(call);
  const ExprPtr start = BindMoment(scope, *call.arguments[1]);
  const ExprPtr end = BindMoment(scope, *call.arguments[2]);
  const bool zoned = start->type.id == kTimestampTz || end->type.id == kTimestampTz;
  const auto number = [&](const ExprPtr& moment) {
    return part.micros > 0 ? Clock(part, 0, moment, zoned ? kTimestampTz : kTimestamp)
                           : As(Calendar(part.counted, moment), kInt8);
  };
  return Times(CallExactly("-", {kInt8, kInt8}, {number(end), number(start)}), part.scale);
}

ExprPtr BindDateDiff(Scope& scope, const ast::FunctionCall& call) {
  return As(BindBigDateDiff(scope, call), kInt4);
}

ExprPtr BindDatePart(Scope& scope, const ast::FunctionCall& call) {
  const DatePart& part = PartOf(call);
  const ExprPtr moment = BindMoment(scope, *call.arguments[1]);
  if (part.micros > 0) {
    return As(Times(Clock(part, part.cycle, moment, kTimestamp), part.scale), kInt4);
  }
  if (part.read != kDays) return Calendar(part.read, moment);
  const ExprPtr seconds =
      CallExactly("date_part", {kText, kTimestampTz},
                  {MakeConstant(Value(std::string("timezone")), kText), As(moment, kTimestampTz)});
  return CallExactly("/", {kInt4, kInt4}, {As(seconds, kInt4), Integer(60, kInt4)});
}

}  // namespace threescore::binder
