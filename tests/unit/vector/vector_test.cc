// Whatever is done to a vector's form, or to a batch, the values stay what a plain list would hold.
#include "engine/base/serial.h"
#include "engine/vector/access.h"
#include "engine/vector/batch.h"
#include "engine/vector/distribution_hash.h"
#include "engine/vector/integer_bitmap.h"
#include "engine/vector/masks.h"
#include "engine/vector/sort_keys.h"
#include "tests/unit/vector/random_vectors.h"

namespace threescore {
namespace {

using enum TypeId;

constexpr int kRounds = 300;

class VectorTest : public RandomVectorTest {};
INSTANTIATE_TEST_SUITE_P(Targets, VectorTest, RandomVectorTest::Targets());

Values Picked(const Values& values, const Selection& selection) {
  Values picked;
  if (selection.mask() == nullptr) {
    for (size_t i = 0; i < selection.size(); ++i) picked.push_back(values[selection.rows()[i]]);
  }
  for (size_t i = 0; i < selection.mask_size(); ++i) {
    if (selection.mask()[i] != 0) picked.push_back(values[i]);
  }
  return picked;
}

std::vector<int> Distributions(const std::vector<Type>& types, const std::vector<Vector>& keys) {
  std::vector<uint8_t> out(keys.front().size);
  ComputeDistributions(types, keys, out);
  return {out.begin(), out.end()};
}

std::vector<int> Distributions(const Type& type, const Values& values) {
  return Distributions({type}, {Vector::FromValues(type, values)});
}

TEST_P(VectorTest, ChangesOfFormKeepTheValues) {
  for (int round = 0; round < kRounds; ++round) {
    const Type type = Pick(SampleTypes());
    const Values values = RandomValues(type, RandomRows());
    const Vector vector = InRandomForm(type, values);
    ASSERT_TRUE(Holds(vector, type, values));
    ASSERT_TRUE(Holds(Expand(vector), type, values));
    ASSERT_TRUE(Holds(Flatten(vector), type, values));
    ASSERT_TRUE(Holds(Detach(vector), type, values));
    const size_t offset = Below(values.size());
    ASSERT_TRUE(Holds(Detach(Slice(vector, offset, values.size() - offset)), type,
                      {values.begin() + offset, values.end()}));
    const Selection selection = RandomSelection(values.size());
    ASSERT_TRUE(Holds(Take(vector, selection), type, Picked(values, selection)));
  }
}

TEST_P(VectorTest, SortKeysAreOrderedAsTheValues) {
  for (int round = 0; round < kRounds; ++round) {
    const Type type = Pick(SampleTypes());
    const Values values = RandomValues(type, RandomRows());
    const Vector keys = SortKeys(type, InRandomForm(type, values));
    for (size_t row = 1; row < values.size(); ++row) {
      ASSERT_TRUE((StringAt(keys, row - 1) <=> StringAt(keys, row)) ==
                  (CompareValues(type, values[row - 1], values[row]) <=> 0))
          << type.ToString();
    }
  }
}

TEST_P(VectorTest, ConcatenatesPartsOfAnyForm) {
  for (int round = 0; round < kRounds; ++round) {
    const Type type = Pick(SampleTypes());
    Values all;
    std::vector<Vector> parts;
    for (size_t left = Below(4); left > 0; --left) {
      const Values values = RandomValues(type, OneIn(8) ? 0 : RandomRows());
      parts.push_back(InRandomForm(type, values));
      all.insert(all.end(), values.begin(), values.end());
    }
    const Vector joined = Concatenate(type, parts);
    parts.clear();
    ASSERT_FALSE(joined.constant);
    ASSERT_TRUE(Holds(joined, type, all));
  }
}

TEST_P(VectorTest, ConcatenatedConstantStringsShareCodes) {
  const std::vector parts = {Vector::Constant(kText, Text("a"), 2),
                             Vector::Constant(kText, Text("b"), 1),
                             Vector::Constant(kText, Text("a"), 1)};
  const Vector joined = Concatenate(kText, parts);
  ASSERT_NE(joined.dictionary, nullptr);
  EXPECT_EQ(joined.dictionary->size, 2U);
  EXPECT_EQ(joined.layout, Layout::kInt8);
}

TEST_P(VectorTest, BatchesComposeSelectionsAndSurviveAMove) {
  for (int round = 0; round < kRounds / 3; ++round) {
    Batch batch(RandomRows());
    std::vector<Type> types;
    std::vector<Values> columns;
    for (int step = 0; step < 4; ++step) {
      types.push_back(Pick(SampleTypes()));
      columns.push_back(RandomValues(types.back(), batch.rows()));
      batch.AddColumn(InRandomForm(types.back(), columns.back()));
      if (OneIn(4)) {
        const size_t offset = batch.rows() / 3;
        batch = batch.Slice(offset, batch.rows() - offset);
        for (Values& values : columns) values.erase(values.begin(), values.begin() + offset);
      } else {
        const Selection selection = RandomSelection(batch.rows());
        batch = batch.Select(selection);
        for (Values& values : columns) values = Picked(values, selection);
      }
    }
    ByteWriter writer;
    SerializeBatch(batch, writer);
    ByteReader reader(writer.bytes());
    const Batch moved = DeserializeBatch(reader);
    for (size_t i = 0; i < types.size(); ++i) {
      ASSERT_TRUE(Holds(batch.column(i), types[i], columns[i]));
      ASSERT_TRUE(Holds(moved.column(i), types[i], columns[i]));
    }
    ByteReader cut(std::string_view(writer.bytes()).substr(0, Below(writer.bytes().size())));
    ASSERT_THROW(DeserializeBatch(cut), SqlError);
  }
}

TEST_P(VectorTest, CompressesEveryWidth) {
  for (int round = 0; round < kRounds; ++round) {
    const size_t rows = RandomRows();
    const auto width = Pick<size_t>({1, 2, 4, 8});
    const auto in = AllocateArray<char>(rows * width), out = AllocateArray<char>(rows * width);
    const Mask mask = FilledMask(rows, false);
    std::generate_n(in.get(), rows * width, [&] { return Below(256); });
    std::string expected;
    for (size_t i = 0; i < rows; ++i) {
      mask.get()[i] = OneIn(2);
      if (mask.get()[i] != 0) expected.append(in.get() + i * width, width);
    }
    Compress(in.get(), width, mask.get(), rows, out.get());
    ASSERT_EQ(std::string(out.get(), expected.size()), expected);
  }
}

TEST_P(VectorTest, BitmapHasExactlyItsMembers) {
  for (int round = 0; round < kRounds; ++round) {
    const auto first =
        Pick<int64_t>({-100, INT32_MIN, INT32_MAX - 50, int64_t{1} << 32, INT64_MIN});
    IntegerBitmap bitmap({first, first + 100});
    for (int64_t i = 0; i <= 100; i += 2) bitmap.Add(first + i);
    Values values = RandomValues(Pick<Type>({kInt2, kInt4, kInt8}), RandomRows());
    if (OneIn(2)) values.front() = Int(first + static_cast<int64_t>(Below(103)));
    const Vector integers = Expand(InRandomForm(kInt8, values));
    const Mask found = bitmap.Contains(integers);
    for (size_t i = 0; i < integers.size; ++i) {
      const Int128 offset = WideAt(integers, i) - first;
      ASSERT_EQ(found.get()[i], offset >= 0 && offset <= 100 && offset % 2 == 0);
    }
  }
}

TEST_P(VectorTest, DistributionDoesNotDependOnTheForm) {
  for (int round = 0; round < kRounds; ++round) {
    const Type type = Pick(SampleTypes());
    const Values values = RandomValues(type, OneIn(30) ? 2500 : 20);
    const std::vector<int> actual = Distributions({type}, {InRandomForm(type, values)});
    const size_t row = Below(values.size());
    ASSERT_EQ(actual, Distributions(type, values));
    ASSERT_EQ(actual[row], Distributions({type}, {Vector::Constant(type, values[row], 1)})[0]);
  }
}

TEST_P(VectorTest, EqualKeysShareADistribution) {
  const std::string huge(60, '7');
  EXPECT_EQ(Distributions(kInt4, {Int(1), Int(-250), Int(0), {}}),
            Distributions(kNumeric, {Decimal("1.00"), Decimal("-250"), Decimal("0.0"), {}}));
  EXPECT_EQ(
      Distributions(kNumeric, {Decimal("1.5"), Decimal(huge)}),
      Distributions(kNumeric, {Decimal("1.5" + std::string(50, '0')), Decimal(huge + ".00")}));
  EXPECT_EQ(Distributions(kFloat8, {Value(0.0), Value(double{NAN})}),
            Distributions(kFloat8, {Value(-0.0), Value(-double{NAN})}));
  EXPECT_EQ(Distributions(kBpchar, {Text("ab")}), Distributions(kBpchar, {Text("ab  ")}));
  EXPECT_EQ(Distributions(kInterval, {Value(Interval{.days = 30})}),
            Distributions(kInterval, {Value(Interval{.months = 1})}));
}

TEST_P(VectorTest, StridedKeysSpreadEvenly) {
  constexpr int kPerDistribution = 500;
  for (const int64_t stride : {int64_t{1}, int64_t{60}, int64_t{1024}, int64_t{1} << 32}) {
    Vector keys = Vector::Allocate(Layout::kInt64, kPerDistribution * kDistributions);
    for (size_t i = 0; i < keys.size; ++i) keys.mutable_values<int64_t>()[i] = i * stride;
    std::array<int, kDistributions> counts{};
    for (const int distribution : Distributions({kInt8}, {keys})) ++counts.at(distribution);
    for (const int count : counts) EXPECT_NEAR(count, kPerDistribution, kPerDistribution * 0.2);
  }
}

// Stored rows lie where these numbers say.
TEST_P(VectorTest, DistributionsArePinned) {
  using Numbers = std::vector<int>;
  EXPECT_EQ(Distributions(kInt8, {Int(0), Int(1), Int(-1), Int(INT64_MAX), {}}),
            (Numbers{52, 33, 53, 9, 2}));
  EXPECT_EQ(Distributions(kText, {Text(""), Text("dock"), Text(std::string(300, 'x'))}),
            (Numbers{21, 28, 42}));
  EXPECT_EQ(Distributions(kNumeric, {Decimal("-1.25"), Decimal("1e30"), Decimal("NaN")}),
            (Numbers{50, 26, 22}));
  EXPECT_EQ(Distributions(kFloat8, {Value(1.5), Value(-2.0)}), (Numbers{50, 2}));
  EXPECT_EQ(Distributions(kInterval, {Value(Interval{1, 2, 3})}), (Numbers{19}));
  EXPECT_EQ(Distributions(Type::ArrayOf(kInt4), {Value(Values{Int(1), {}})}), (Numbers{18}));
  EXPECT_EQ(Distributions({kInt4, kText}, {Vector::Constant(kInt4, Int(7), 1),
                                           Vector::Constant(kText, Text("a"), 1)}),
            (Numbers{41}));
}

}  // namespace
}  // namespace threescore
