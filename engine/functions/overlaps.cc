// (a, b) OVERLAPS (c, d), where each period is two times, or a time and a length.
#include <utility>

#include "engine/functions/datetime.h"
#include "engine/functions/parameters.h"

namespace threescore {
namespace {

// It includes its start but not its end. If only one is known, that is `start`.
struct Period {
  Period(std::optional<int64_t> a, std::optional<int64_t> b) : start(a), end(b) {
    if (!start || (end && *end < *start)) std::swap(start, end);
  }

  std::optional<int64_t> start, end;
};

std::optional<int64_t> EndOf(const Call&, const TimeZone&, Nullable<int64_t>,
                             Nullable<int64_t> end) {
  return end;
}

std::optional<int64_t> EndOf(const Call& call, const TimeZone& zone, Nullable<int64_t> start,
                             Nullable<Interval> length) {
  if (!start || !length) return std::nullopt;
  if (call.argument_types[0].id != TypeId::kTime) return AddInterval(*start, *length, zone);
  return TimeOf(*start + TimeOf(length->microseconds));
}

template <typename FirstEnd, typename SecondEnd>
std::optional<bool> Overlaps(const Call& call, const TimeZone& zone, Nullable<int64_t> a,
                             Nullable<FirstEnd> b, Nullable<int64_t> c, Nullable<SecondEnd> d) {
  Period earlier(a, EndOf(call, zone, a, b)), later(c, EndOf(call, zone, c, d));
  if (!earlier.start || !later.start) return std::nullopt;
  if (*later.start < *earlier.start) std::swap(earlier, later);
  if (!earlier.end) return std::nullopt;
  if (*earlier.start < *later.start && *later.start < *earlier.end) return true;
  if (!later.end) return std::nullopt;
  return *earlier.start == *later.start;
}

}  // namespace

void RegisterOverlaps(FunctionRegistry& registry) {
  using enum TypeId;
  for (const TypeId type : {kTime, kTimeTz, kTimestamp, kTimestampTz}) {
    AddScalars(registry, {{"overlaps",
                           {type, type, type, type},
                           kBool,
                           Rowwise<Overlaps<int64_t, int64_t>>,
                           kSeesNulls | kNeverFails}});
    if (type == kTimeTz) continue;
    const int traits = kSeesNulls | (type == kTimestampTz ? kStable : 0);
    const auto add = [&](TypeId first_end, TypeId second_end, auto run) {
      AddScalars(registry, {{"overlaps", {type, first_end, type, second_end}, kBool, run, traits}});
    };
    add(kInterval, kInterval, Rowwise<Overlaps<Interval, Interval>>);
    add(kInterval, type, Rowwise<Overlaps<Interval, int64_t>>);
    add(type, kInterval, Rowwise<Overlaps<int64_t, Interval>>);
  }
}

}  // namespace threescore
