// The loops that casts run. Each takes its types from the call, and applies the result's typmod.
#pragma once

#include "engine/functions/function.h"

namespace threescore::casts {

Vector Keep(const Call& call);
// Of a type that is neither numeric nor a string.
Vector FitTypmod(const Call& call);

// From any number.
Vector ToInteger(const Call& call);
Vector ToFloat(const Call& call);
Vector FloatToNumeric(const Call& call);
// From an integer or numeric.
Vector FitNumeric(const Call& call);

Vector ToOid(const Call& call);
Vector OidToInt4(const Call& call);
Vector IntegerToBool(const Call& call);
Vector IntegerToChar(const Call& call);
Vector CharToInteger(const Call& call);

// From any type to a string. Print cuts what is too long, and PrintWhole refuses it.
Vector Print(const Call& call);
Vector PrintWhole(const Call& call);
// From a string to any type.
Vector Read(const Call& call);
// Prints, and reads that.
Vector ThroughText(const Call& call);

// Arrays and records, item by item: as explicit casts, and as assignments.
Vector CastItems(const Call& call);
Vector AssignItems(const Call& call);

// To boolean or a number.
Vector FromJsonb(const Call& call);

Vector IntegerToBits(const Call& call);
Vector BitsToInteger(const Call& call);
// From a bit string or text, cutting or padding it to the result's length.
Vector CutBits(const Call& call);
Vector InetToCidr(const Call& call);
Vector InetWithPrefix(const Call& call);  // As text.

Vector DateToTimestamp(const Call& call);
Vector DateToTimestampTz(const Call& call);
// These two take timestamptz too.
Vector TimestampToDate(const Call& call);
Vector TimestampToTime(const Call& call);
Vector TimestampToTimestampTz(const Call& call);
Vector TimestampTzToTimestamp(const Call& call);
// FitTypmod, for times and timestamps.
Vector FitTime(const Call& call);
Vector TimeTzToTime(const Call& call);
Vector TimeToTimeTz(const Call& call);
Vector TimestampTzToTimeTz(const Call& call);
Vector TimeToInterval(const Call& call);
Vector IntervalToTime(const Call& call);

}  // namespace threescore::casts
