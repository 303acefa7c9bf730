// Finds and stores the bounds of zones.
//
//   zone_map := min:vector(zones) max:vector(zones) null_counts:ints(zones)
#pragma once

#include <span>

#include "engine/base/serial.h"
#include "engine/storage/column_file.h"

namespace threescore {

struct ZoneBounds {
  Value min, max;  // NULL if unknown, or if every row is.
  uint32_t nulls = 0;
};

// Requires a vector that is not constant. If it has a dictionary, SortDictionary made that.
ZoneBounds FindBounds(const Type& type, const Vector& rows);

ZoneMap MakeZoneMap(const Type& type, std::span<const ZoneBounds> zones);

void EncodeZoneMap(const Type& type, const ZoneMap& map, ByteWriter& writer);
ZoneMap DecodeZoneMap(const Type& type, std::span<const Zone> zones, ByteReader& reader);

}  // namespace threescore
