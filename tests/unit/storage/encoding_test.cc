#include <functional>
#include <set>

#include "engine/storage/encoding/bit_packing.h"
#include "engine/storage/encoding/floats.h"
#include "engine/storage/encoding/integer_scheme.h"
#include "engine/storage/encoding/integers.h"
#include "engine/storage/encoding/vector_codec.h"
#include "tests/unit/storage/test_storage.h"
#include "tests/unit/vector/random_vectors.h"

namespace threescore {
namespace {

using Integers = std::vector<int64_t>;

class EncodingTest : public RandomVectorTest {
 protected:
  int64_t Bits(size_t bits) {
    return static_cast<int64_t>((Below(SIZE_MAX) ^ Below(SIZE_MAX) << 1) >> (64 - bits));
  }

  // Noise, to which patterns are applied at random, each of which some scheme feeds on.
  Integers RandomIntegers(size_t count) {
    Integers values(count);
    const size_t bits = 1 + Below(64);
    for (int64_t& value : values) value = Bits(bits);
    for (size_t rounds = Below(5); rounds > 0; --rounds) {
      const size_t pattern = Below(6), period = 2 + Below(40);
      const int64_t constant = Bits(1 + Below(64));
      for (size_t i = 0; i < count; ++i) {
        int64_t& value = values[i];
        if (pattern == 0 && i > 0 && !OneIn(period)) value = values[i - 1];
        if (pattern == 1 && i > 0) value = WrappingAdd(value, values[i - 1]);
        if (pattern == 2) value = values[Below(std::min(period, count))];
        if (pattern == 3) value = static_cast<int64_t>(value * static_cast<uint64_t>(constant));
        if (pattern == 4) value = WrappingAdd(value, constant);
        if (pattern == 5 && OneIn(50 * period)) value = Pick<int64_t>({INT64_MIN, INT64_MAX, 1});
      }
    }
    return values;
  }
};
INSTANTIATE_TEST_SUITE_P(Targets, EncodingTest, RandomVectorTest::Targets());

std::string Encoded(const Integers& values) {
  ByteWriter writer;
  EncodeIntegers(values, writer);
  return writer.Finish();
}

Integers Generate(size_t count, const std::function<int64_t(size_t)>& value_of) {
  Integers values(count);
  for (size_t i = 0; i < count; ++i) values[i] = value_of(i);
  return values;
}

TEST_P(EncodingTest, BitsComeBackAtEveryWidth) {
  for (int bits = 1; bits <= 64; ++bits) {
    for (const size_t count : {1, 7, 8, 9, 511, 512, 513}) {
      std::vector<uint64_t> values(count + 8, UINT64_MAX), unpacked(count + 8);
      for (size_t i = 0; i < count; ++i) values[i] = Bits(bits);
      std::vector<char> packed(PackedBytes(count, bits));
      PackBits(values.data(), count, bits, packed.data());
      UnpackBits({packed.data(), packed.size()}, count, bits, unpacked.data());
      values.resize(count);
      unpacked.resize(count);
      ASSERT_EQ(unpacked, values) << bits;
    }
  }
}

TEST_P(EncodingTest, IntegersComeBackUnderEveryScheme) {
  std::set<int> schemes;
  for (int round = 0; round < 1500; ++round) {
    const Integers values = RandomIntegers(Pick<size_t>({1, 2, 31, 32, 33, 257, 1000, 5000}));
    const std::string bytes = Encoded(values);
    schemes.insert(bytes.front());
    ByteReader reader(bytes);
    ASSERT_TRUE(std::ranges::equal(DecodeIntegers(reader, values.size()), values)) << round;
    ASSERT_TRUE(reader.rest().empty());
  }
  EXPECT_EQ(schemes.size(), static_cast<size_t>(IntegerScheme::kPatched) + 1);
}

TEST_P(EncodingTest, PatternsTakeLittleRoom) {
  constexpr size_t kCount = 16000;
  const auto bits_each = [](const std::function<int64_t(size_t)>& value_of) {
    return 8.0 * static_cast<double>(Encoded(Generate(kCount, value_of)).size()) / kCount;
  };
  const Integers wide = Generate(16, [&](size_t) { return Bits(60); });
  EXPECT_LT(bits_each([](size_t i) { return 1'000'000'007 + 3 * i; }), 0.01);
  EXPECT_LT(bits_each([](size_t i) { return i / 100 * 100; }), 0.01);
  EXPECT_LT(bits_each([&](size_t) { return 5000 + 100 * Bits(6); }), 6.1);
  EXPECT_LT(bits_each([&](size_t) { return Pick(wide); }), 4.2);
  EXPECT_LT(bits_each([&](size_t) { return OneIn(500) ? Bits(40) : Bits(4); }), 5.5);
  EXPECT_LT(bits_each([&](size_t i) { return i % 4000 * 1000 + Bits(4); }), 7);
}

TEST_P(EncodingTest, FloatsComeBackBitForBit) {
  const std::vector<std::pair<std::function<double()>, double>> kinds_and_bits = {
      {[&] { return static_cast<double>(Bits(14)) / 100; }, 15},
      {[&] { return static_cast<float>(static_cast<double>(Bits(14)) / 100); }, 15},
      {[&] { return static_cast<double>(Bits(12)) / 4096; }, 13},
      {[&] { return OneIn(300) ? -0.0 : static_cast<double>(Bits(3)); }, 8},
      {[&] { return OneIn(300) ? Pick<double>({NAN, INFINITY, 1e300, 5e-324}) : 0.25; }, 2},
      {[&] { return std::bit_cast<double>(Bits(64)); }, 65},
  };
  for (const auto& kind : kinds_and_bits) {
    const Integers bits =
        Generate(4000, [&](size_t) { return std::bit_cast<int64_t>(kind.first()); });
    ByteWriter writer;
    EncodeFloats(bits, writer, Compression::kUsual);
    ByteReader reader(writer.bytes());
    EXPECT_TRUE(std::ranges::equal(DecodeFloats(reader, bits.size()), bits));
    EXPECT_LT(8.0 * static_cast<double>(writer.bytes().size()) / 4000, kind.second);
  }
}

TEST_P(EncodingTest, VectorsComeBackFlatAndNarrow) {
  for (int round = 0; round < 1500; ++round) {
    const Type type = Pick(SampleTypes());
    if (type.id == TypeId::kRecord) continue;
    const Values values = RandomValues(type, RandomRows());
    ByteWriter writer;
    EncodeVector(type, InRandomForm(type, values), nullptr, writer,
                 static_cast<Compression>(Below(3)));
    ByteReader reader(writer.bytes());
    const Vector decoded = DecodeVector(type, values.size(), nullptr, reader);
    ASSERT_TRUE(Holds(decoded, type, values));
    ASSERT_TRUE(reader.rest().empty());
    ASSERT_FALSE(decoded.constant);
    ASSERT_EQ(decoded.contiguous, decoded.layout == Layout::kString);
    ASSERT_EQ(decoded.nulls != nullptr, std::ranges::any_of(values, &Value::is_null));
    if (!HasBounds(decoded)) continue;
    ASSERT_EQ(decoded.layout, NarrowestLayout(decoded.bounds));
    ASSERT_EQ(decoded.bounds.min, ExactBounds(decoded).min);
    ASSERT_EQ(decoded.bounds.max, ExactBounds(decoded).max);
  }
}

TEST_P(EncodingTest, StringsThatSeldomRepeatTakeCodesOnlyForTheRepeats) {
  constexpr size_t kRows = 6000;
  Values values, firsts;
  for (size_t row = 0; row < kRows; ++row) {
    const bool is_new = row > 9 && !OneIn(3);
    if (is_new) firsts.emplace_back(std::to_string(Bits(40)));
    values.push_back(is_new ? firsts.back() : firsts.empty() || OneIn(9) ? Value() : Pick(firsts));
  }
  const auto encoded = [](const Values& strings) {
    ByteWriter writer;
    EncodeVector(TypeId::kText, Vector::FromValues(TypeId::kText, strings), nullptr, writer);
    return writer.Finish();
  };
  const std::string bytes = encoded(values);
  ByteReader reader(bytes);
  EXPECT_TRUE(Holds(DecodeVector(TypeId::kText, kRows, nullptr, reader), TypeId::kText, values));
  // A code for every row would take 12 bits.
  EXPECT_LT(8 * (bytes.size() - encoded(firsts).size()) / kRows, 7U);
}

TEST(Encoding, NullsWidenNoBounds) {
  ByteWriter writer;
  const Values values = {{}, Int(1'000'000), {}, Int(1'000'005)};
  EncodeVector(TypeId::kInt4, Vector::FromValues(TypeId::kInt4, values), nullptr, writer);
  ByteReader reader(writer.bytes());
  EXPECT_EQ(DecodeVector(TypeId::kInt4, 4, nullptr, reader).bounds.min, 1'000'000);
}

// Without the checksums, which a file has besides.
TEST_P(EncodingTest, DamagedBytesAreRefusedOrGiveAUsableVector) {
  size_t refused = 0;
  for (int round = 0; round < 4000; ++round) {
    const Type type = Pick<Type>({TypeId::kBool, TypeId::kInt8, TypeId::kFloat8, TypeId::kText,
                                  TypeId::kInterval, TypeId::kNumeric});
    const size_t rows = RandomRows();
    const Integers integers = RandomIntegers(rows);
    ByteWriter writer;
    EncodeVector(type,
                 type.id == TypeId::kInt8
                     ? MakeIntegers(rows, [&](size_t i) { return integers[i]; })
                     : InRandomForm(type, RandomValues(type, rows)),
                 nullptr, writer);
    std::string bytes = writer.Finish();
    bytes[Below(std::min(bytes.size(), Pick<size_t>({16, SIZE_MAX})))] = static_cast<char>(Bits(8));
    if (OneIn(8)) bytes.resize(Below(bytes.size()));
    const SqlError error = ErrorOf([&] {
      ByteReader reader(bytes);
      EXPECT_EQ(Detach(Flatten(DecodeVector(type, rows, nullptr, reader))).size, rows);
    });
    if (error.state() == SqlState::kSuccessfulCompletion) continue;
    ASSERT_EQ(error.state(), SqlState::kDataCorrupted) << error.message();
    ++refused;
  }
  EXPECT_GT(refused, 500U);
}

}  // namespace
}  // namespace threescore
