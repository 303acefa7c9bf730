#include "engine/storage/encoding/vector_codec.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>

#include "engine/base/decompressed_size.h"
#include "engine/storage/encoding/checks.h"
#include "engine/storage/encoding/compression.h"
#include "engine/storage/encoding/dictionary.h"
#include "engine/storage/encoding/floats.h"
#include "engine/storage/encoding/integers.h"
#include "engine/vector/access.h"
#include "engine/vector/arrays.h"
#include "engine/vector/booleans.h"
#include "engine/vector/masks.h"
#include "engine/vector/numerics.h"
#include "engine/vector/selection.h"
#include "engine/vector/string_builder.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

enum class StringScheme : uint8_t { kPlain, kOwnDictionary, kSharedDictionary, kFirstsAndRepeats };
enum class NumericScheme : uint8_t { kNarrow, kWide, kEncoded };

constexpr int64_t kMaxStringBytes = int64_t{1} << 30;
// With more rows to an entry, leaving out the first code of each saves little.
constexpr size_t kRowsPerRareEntry = 8;
constexpr IntRange kInt32Range{INT32_MIN, INT32_MAX};

struct Encoding {
  const Type& type;
  const SharedDictionary& shared;
  ByteWriter& writer;
  Compression compression;
};

struct Decoding {
  const Type& type;
  const SharedDictionary& shared;
  ByteReader& reader;
  size_t rows;
};

// slot(row) of every row, but for a NULL that of the last row before it, or else the first after.
template <typename Slot>
IntegerBuffer Slots(const Vector& vector, Slot slot) {
  IntegerBuffer slots(vector.size);
  int64_t* out = slots.data();
  ForEachRow(vector.size, [=](size_t row) { out[row] = static_cast<int64_t>(slot(row)); });
  if (const uint8_t* nulls = vector.nulls.get()) {
    const size_t first = std::find(nulls, nulls + vector.size, 0) - nulls;
    int64_t last = first < vector.size ? out[first] : 0;
    for (size_t row = 0; row < slots.size(); ++row) {
      out[row] = last = nulls[row] != 0 ? last : out[row];
    }
  }
  return slots;
}

void WriteIntegers(const Vector& vector, ByteWriter& writer, Compression compression) {
  VisitInteger(vector.layout, [&]<typename T>(T) {
    EncodeIntegers(Slots(vector, [in = vector.values<T>()](size_t row) { return in[row]; }), writer,
                   compression);
  });
}

Vector ReadIntegers(ByteReader& reader, size_t rows, IntRange allowed = {}) {
  const bool are_bytes = allowed.min >= 0 && allowed.max <= INT8_MAX;
  Vector result{.size = rows, .data = are_bytes ? DecodeRunsOfBytes(reader, rows) : nullptr};
  if (result.data == nullptr)
    result = {
        .layout = Layout::kInt64, .size = rows, .data = DecodeIntegers(reader, rows).shared()};
  result = Narrow(result);
  RequireWellFormed(rows == 0 ||
                    (result.bounds.min >= allowed.min && result.bounds.max <= allowed.max));
  return result;
}

// A byte for each row, if there are any: NULLs or display scales.
void WriteOptionalBytes(const Vector& bytes, uint8_t usual, ByteWriter& writer,
                        Compression compression) {
  const bool present =
      bytes.data != nullptr && CountEqual(bytes.values<uint8_t>(), bytes.size, usual) < bytes.size;
  writer.Write(present);
  if (present) WriteIntegers(bytes, writer, compression);
}

std::shared_ptr<uint8_t> ReadOptionalBytes(ByteReader& reader, size_t rows, uint8_t most) {
  if (ReadAtMost(reader, 1) == 0) return nullptr;
  return std::static_pointer_cast<uint8_t>(ReadIntegers(reader, rows, {0, most}).data);
}

// Returns them with their sum.
std::pair<IntegerBuffer, size_t> ReadLengths(ByteReader& reader, size_t rows, uint64_t longest) {
  IntegerBuffer lengths = DecodeIntegers(reader, rows);
  size_t total = 0;
  for (const uint64_t length : lengths) {
    RequireWellFormed(length <= longest);
    total += length;
  }
  return {std::move(lengths), total};
}

void WritePlain(const Vector& strings, ByteWriter& writer, Compression compression) {
  const auto* in = strings.values<std::string_view>();
  const IntegerBuffer lengths(strings.size);
  for (size_t row = 0; row < strings.size; ++row) {
    lengths[row] = strings.IsNull(row) ? 0 : std::ssize(in[row]);
  }
  EncodeIntegers(lengths, writer, compression);
  const size_t total = std::accumulate(lengths.begin(), lengths.end(), int64_t{0});
  const auto bytes = AllocateArray<char>(total);
  char* out = bytes.get();
  // Rows that follow each other mostly lie behind each other too, and are copied together.
  for (size_t row = 0; row < strings.size;) {
    const char* const start = in[row].data();
    size_t length = lengths[row];
    for (++row; row < strings.size && in[row].data() == start + length; ++row)
      length += lengths[row];
    out = std::copy_n(start, length, out);
  }
  CompressBytes({bytes.get(), total}, compression, writer);
}

Vector ReadPlain(ByteReader& reader, size_t rows) {
  const auto [lengths, total] = ReadLengths(reader, rows, kMaxStringBytes);
  const auto bytes = AllocateArray<char>(DecompressedSize(total, reader.rest().size()));
  DecompressBytes(reader, {bytes.get(), total});
  Vector result = Vector::Allocate(Layout::kString, rows);
  auto* out = result.mutable_values<std::string_view>();
  const char* next = bytes.get();
  for (const size_t length : lengths) {
    *out++ = {next, length};
    next += length;
  }
  result.contiguous = true;
  result.heap = bytes;
  return result;
}

void EncodeIntegerType(const Encoding& to, const Vector& vector) {
  WriteIntegers(vector, to.writer, to.compression);
}

Vector DecodeIntegerType(const Decoding& from) {
  IntRange allowed;
  if (from.type.id == TypeId::kBool) allowed = {0, 1};
  if (from.type.id == TypeId::kInt2) allowed = {INT16_MIN, INT16_MAX};
  if (from.type.id == TypeId::kInt4 || from.type.id == TypeId::kDate) allowed = kInt32Range;
  return ReadIntegers(from.reader, from.rows, allowed);
}

void EncodeFloatType(const Encoding& to, const Vector& vector) {
  const auto bits = [in = vector.values<double>()](size_t row) {
    return std::bit_cast<int64_t>(in[row]);
  };
  EncodeFloats(Slots(vector, bits), to.writer, to.compression);
}

Vector DecodeFloatType(const Decoding& from) {
  return {.layout = Layout::kFloat,
          .size = from.rows,
          .data = DecodeFloats(from.reader, from.rows).shared()};
}

void EncodeNumericType(const Encoding& to, const Vector& vector) {
  if (IsEncoded(vector)) {
    to.writer.Write(NumericScheme::kEncoded);
    return WritePlain(vector, to.writer, to.compression);
  }
  const Vector numerics = vector.layout == Layout::kInt128 ? Narrow(vector) : vector;
  const bool wide = numerics.layout == Layout::kInt128;
  to.writer.Write(wide ? NumericScheme::kWide : NumericScheme::kNarrow);
  to.writer.Write(numerics.scale);
  WriteOptionalBytes(
      {.size = numerics.size, .data = numerics.display_scales, .nulls = numerics.nulls},
      numerics.scale, to.writer, to.compression);
  if (!wide) return WriteIntegers(numerics, to.writer, to.compression);
  for (const int shift : {0, 64}) {
    const auto half = [in = numerics.values<Int128>(), shift](size_t i) { return in[i] >> shift; };
    EncodeIntegers(Slots(numerics, half), to.writer, to.compression);
  }
}

Vector ReadWide(ByteReader& reader, size_t rows) {
  const IntegerBuffer low = DecodeIntegers(reader, rows), high = DecodeIntegers(reader, rows);
  Vector result = Vector::Allocate(Layout::kInt128, rows);
  auto* out = result.mutable_values<Int128>();
  for (size_t row = 0; row < rows; ++row) {
    out[row] = Int128{high[row]} << 64 | static_cast<uint64_t>(low[row]);
    RequireWellFormed(FitsFastForm(out[row]));
  }
  return Narrow(result);
}

Vector DecodeNumericType(const Decoding& from) {
  const auto scheme = static_cast<NumericScheme>(
      ReadAtMost(from.reader, static_cast<uint64_t>(NumericScheme::kEncoded)));
  if (scheme == NumericScheme::kEncoded) return ReadPlain(from.reader, from.rows);
  const auto scale = static_cast<uint8_t>(ReadAtMost(from.reader, kMaxFastDigits));
  auto display_scales = ReadOptionalBytes(from.reader, from.rows, scale);
  Vector result = scheme == NumericScheme::kWide ? ReadWide(from.reader, from.rows)
                                                 : ReadIntegers(from.reader, from.rows);
  result.scale = scale;
  result.display_scales = std::move(display_scales);
  return result;
}

// Requires codes that number the entries in the order of their first rows.
void WriteFirstsAndRepeats(const Vector& codes, ByteWriter& writer, Compression compression) {
  const IntegerBuffer is_first(codes.size), repeats(codes.size);
  int64_t entries = 0;
  VisitInteger(codes.layout, [&]<typename T>(T) {
    const T* in = codes.values<T>();
    for (size_t row = 0; row < codes.size; ++row) {
      repeats[row - entries] = in[row];
      entries += is_first[row] = int64_t{in[row] == entries};
    }
  });
  EncodeIntegers(is_first, writer, compression);
  EncodeIntegers({repeats.data(), codes.size - entries}, writer, compression);
}

Vector ReadFirstsAndRepeats(ByteReader& reader, size_t rows, size_t entries) {
  const Vector is_first = ReadIntegers(reader, rows, {0, 1});
  const auto* firsts = is_first.values<uint8_t>();
  RequireWellFormed(CountSet(firsts, rows) == entries);
  const IntegerBuffer repeats = DecodeIntegers(reader, rows - entries);
  Vector codes = Vector::Allocate(Layout::kInt64, rows);
  auto* out = codes.mutable_values<int64_t>();
  for (size_t row = 0, next = 0; row < rows; next += firsts[row++]) {
    const int64_t repeat = repeats[row - next];
    out[row] = repeat ^ ((repeat ^ static_cast<int64_t>(next)) & -int64_t{firsts[row]});
  }
  codes = Narrow(codes);
  RequireWellFormed(codes.bounds.min >= 0 && std::cmp_less(codes.bounds.max, entries));
  return codes;
}

void EncodeStringType(const Encoding& to, const Vector& vector) {
  if (to.shared != nullptr && vector.dictionary == to.shared) {
    to.writer.Write(StringScheme::kSharedDictionary);
    return WriteIntegers(vector, to.writer, to.compression);
  }
  const Vector strings = Flatten(vector);
  const bool tries = strings.size > 1 && to.compression != Compression::kLight;
  const auto codes = tries ? TryDictionary(strings, strings.size * 3 / 4) : std::nullopt;
  if (!codes) {
    to.writer.Write(StringScheme::kPlain);
    return WritePlain(strings, to.writer, to.compression);
  }
  ByteWriter all, repeats;
  WriteIntegers(*codes, all, to.compression);
  const bool has_many = codes->dictionary->size * kRowsPerRareEntry > codes->size;
  if (has_many) WriteFirstsAndRepeats(*codes, repeats, to.compression);
  const bool marks_firsts = has_many && repeats.bytes().size() < all.bytes().size();
  to.writer.Write(marks_firsts ? StringScheme::kFirstsAndRepeats : StringScheme::kOwnDictionary);
  EncodeDictionary(*codes->dictionary, to.writer, to.compression);
  const std::string_view chosen = (marks_firsts ? repeats : all).bytes();
  to.writer.WriteRaw(chosen.data(), chosen.size());
}

Vector DecodeStringType(const Decoding& from) {
  const auto scheme = static_cast<StringScheme>(
      ReadAtMost(from.reader, static_cast<uint64_t>(StringScheme::kFirstsAndRepeats)));
  if (scheme == StringScheme::kPlain) return ReadPlain(from.reader, from.rows);
  SharedDictionary dictionary = scheme == StringScheme::kSharedDictionary
                                    ? from.shared
                                    : DecodeDictionary(from.rows, from.reader);
  RequireWellFormed(dictionary != nullptr);
  Vector codes =
      scheme == StringScheme::kFirstsAndRepeats
          ? ReadFirstsAndRepeats(from.reader, from.rows, dictionary->size)
          : ReadIntegers(from.reader, from.rows, {0, static_cast<int64_t>(dictionary->size) - 1});
  codes.dictionary = std::move(dictionary);
  return codes;
}

void EncodeIntervalType(const Encoding& to, const Vector& vector) {
  const auto* in = vector.values<Interval>();
  EncodeIntegers(Slots(vector, [in](size_t row) { return in[row].microseconds; }), to.writer,
                 to.compression);
  EncodeIntegers(Slots(vector, [in](size_t row) { return in[row].days; }), to.writer,
                 to.compression);
  EncodeIntegers(Slots(vector, [in](size_t row) { return in[row].months; }), to.writer,
                 to.compression);
}

Vector DecodeIntervalType(const Decoding& from) {
  const IntegerBuffer microseconds = DecodeIntegers(from.reader, from.rows);
  const auto read_part = [&] {
    return ConvertWidth(ReadIntegers(from.reader, from.rows, kInt32Range), Layout::kInt32);
  };
  const Vector days = read_part(), months = read_part();
  Vector result = Vector::Allocate(Layout::kInterval, from.rows);
  auto* out = result.mutable_values<Interval>();
  for (size_t row = 0; row < from.rows; ++row) {
    out[row] = {microseconds[row], days.values<int32_t>()[row], months.values<int32_t>()[row]};
  }
  return result;
}

void EncodeArrayType(const Encoding& to, const Vector& vector) {
  const Vector arrays = PackElements(vector);
  const IntegerBuffer lengths(arrays.size);
  for (size_t row = 0; row < arrays.size; ++row) lengths[row] = EntryAt(arrays, row).length;
  EncodeIntegers(lengths, to.writer, to.compression);
  EncodeVector(to.type.element(), FlatElements(arrays), nullptr, to.writer, to.compression);
  to.writer.Write(HasShapes(arrays));
  if (!HasShapes(arrays)) return;
  StringBuilder shapes(arrays.size);
  for (size_t row = 0; row < arrays.size; ++row) shapes.AddRow(EncodedShapeAt(arrays, row));
  WritePlain(shapes.Finish(), to.writer, to.compression);
}

Vector DecodeArrayType(const Decoding& from) {
  const auto [lengths, total] = ReadLengths(from.reader, from.rows, UINT32_MAX);
  RequireWellFormed(total <= UINT32_MAX);
  Vector result = Vector::Allocate(Layout::kArray, from.rows);
  auto* out = result.mutable_values<ArrayEntry>();
  uint32_t offset = 0;
  for (const uint32_t length : lengths) {
    *out++ = {offset, length};
    offset += length;
  }
  result.children = std::make_shared<std::vector<Vector>>(
      1, DecodeVector(from.type.element(), total, nullptr, from.reader));
  if (ReadAtMost(from.reader, 1) == 0) return result;
  const Vector stored = ReadPlain(from.reader, from.rows);
  std::vector<std::string> shapes(from.rows);
  for (size_t row = 0; row < from.rows; ++row) {
    shapes[row] = StringAt(stored, row);
    RequireWellFormed(shapes[row].empty() ||
                      (lengths[row] > 0 && ArrayShape::Fits(shapes[row], lengths[row])));
  }
  SetShapes(result, shapes);
  return result;
}

void EncodeRecordType(const Encoding& to, const Vector& vector) {
  for (size_t i = 0; i < to.type.children->size(); ++i) {
    EncodeVector((*to.type.children)[i], WithNulls((*vector.children)[i], vector.nulls), nullptr,
                 to.writer, to.compression);
  }
}

Vector DecodeRecordType(const Decoding& from) {
  auto fields = std::make_shared<std::vector<Vector>>();
  for (const Type& field : *from.type.children) {
    fields->push_back(DecodeVector(field, from.rows, nullptr, from.reader));
  }
  return {.layout = Layout::kRecord, .size = from.rows, .children = std::move(fields)};
}

struct Codec {
  Representation representation;
  void (*encode)(const Encoding&, const Vector&);
  Vector (*decode)(const Decoding&);
};

const Codec& CodecOf(const Type& type) {
  static constexpr std::array<Codec, 7> kCodecs = {{
      {Representation::kInteger, EncodeIntegerType, DecodeIntegerType},
      {Representation::kFloat, EncodeFloatType, DecodeFloatType},
      {Representation::kNumeric, EncodeNumericType, DecodeNumericType},
      {Representation::kString, EncodeStringType, DecodeStringType},
      {Representation::kInterval, EncodeIntervalType, DecodeIntervalType},
      {Representation::kArray, EncodeArrayType, DecodeArrayType},
      {Representation::kRecord, EncodeRecordType, DecodeRecordType},
  }};
  return *std::ranges::find(kCodecs, type.representation(), &Codec::representation);
}

}  // namespace

void EncodeVector(const Type& type, const Vector& vector, const SharedDictionary& shared,
                  ByteWriter& writer, Compression compression) {
  if (vector.constant) {
    const Vector rows = vector.size > 0 ? Expand(vector) : Vector::FromValues(type, {});
    return EncodeVector(type, rows, shared, writer, compression);
  }
  WriteOptionalBytes({.size = vector.size, .data = vector.nulls}, 0, writer, compression);
  CodecOf(type).encode({type, shared, writer, compression}, vector);
}

Vector DecodeVector(const Type& type, size_t rows, const SharedDictionary& shared,
                    ByteReader& reader) {
  auto nulls = ReadOptionalBytes(reader, rows, 1);
  Vector result = CodecOf(type).decode({type, shared, reader, rows});
  result.nulls = std::move(nulls);
  return result;
}

void EncodeDictionary(const Vector& entries, ByteWriter& writer, Compression compression) {
  writer.Write(entries.size);
  WritePlain(entries, writer, compression);
}

SharedDictionary DecodeDictionary(size_t most_entries, ByteReader& reader) {
  const size_t size = ReadAtMost(reader, most_entries);
  RequireWellFormed(size > 0);
  return std::make_shared<Vector>(ReadPlain(reader, size));
}

}  // namespace threescore
