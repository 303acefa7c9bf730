// The typmod of an interval: the fields that it keeps, and the decimals of its seconds.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace threescore {

struct IntervalTypmod {
  // The bits that PostgreSQL's grammar gives the fields.
  static constexpr int kMonth = 1 << 1, kYear = 1 << 2, kDay = 1 << 3, kHour = 1 << 10,
                       kMinute = 1 << 11, kSecond = 1 << 12, kAllFields = 0x7fff;
  static constexpr int kAnyPrecision = 0xffff;

  static IntervalTypmod Unpack(int32_t typmod) {
    return typmod < 0 ? IntervalTypmod{} : IntervalTypmod{typmod >> 16, typmod & 0xffff};
  }
  int32_t Pack() const {
    return fields == kAllFields && precision == kAnyPrecision ? -1 : fields << 16 | precision;
  }
  // The bit of the smallest unit that is kept.
  int LastField() const {
    for (const int field : {kSecond, kMinute, kHour, kDay, kMonth}) {
      if ((fields & field) != 0) return field;
    }
    return kYear;
  }

  int fields = kAllFields;
  int precision = kAnyPrecision;
};

}  // namespace threescore
