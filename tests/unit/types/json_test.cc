// Seeded documents, whole and damaged, on which simdjson and our own readers must agree.
#include <gtest/gtest.h>

#include <random>

#include "engine/base/error.h"
#include "engine/types/json/json_forms.h"
#include "engine/types/json/json_input.h"
#include "engine/types/json/json_text.h"

namespace threescore {
namespace {

class JsonTest : public testing::Test {
 protected:
  static constexpr int kTrials = 3000;

  std::string Pick(std::initializer_list<const char*> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::string RandomString() {
    std::string string = "\"";
    for (size_t i = random_() % 4; i > 0; --i) {
      string += Pick({"a", "b", "]}", "\\\\", "\\\"", "\\u00e9", "\\ud83d\\ude00", "a longer run"});
    }
    return string + '"';
  }

  std::string RandomDocument(int depth = 0) {
    const size_t kind = random_() % (depth < 3 ? 4 : 2);
    if (kind == 0)
      return Pick(
          {"null", "true", "false", "0", "-0.0", "1.50", "1.5", "-12", "1e2", "100", "0.01"});
    if (kind == 1) return RandomString();
    std::string text = kind == 2 ? "[" : "{";
    for (size_t left = random_() % (depth == 0 ? 30 : 4); left > 0; --left) {
      text += Pick({"", " ", "\n"}) + (kind == 3 ? RandomString() + Pick({":", " : "}) : "");
      text += RandomDocument(depth + 1) + Pick({"", " "}) + (left > 1 ? "," : "");
    }
    return text + (kind == 2 ? "]" : "}");
  }

  static std::string Encode(std::string_view text) {
    return std::string(JsonReader(TypeId::kJsonb).Read(text));
  }

  static std::optional<SqlState> StateOf(const auto& read) {
    try {
      read();
      return std::nullopt;
    } catch (const SqlError& error) {
      return error.state();
    }
  }

  std::mt19937_64 random_{7};
};

TEST_F(JsonTest, JsonbSurvivesItsTextAndBinaryForms) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const std::string bytes = Encode(RandomDocument());
    std::string indented, sent;
    AppendJsonbText(Jsonb(bytes), indented, JsonLayout::kIndented);
    AppendJsonBinary(TypeId::kJsonb, bytes, sent);
    ASSERT_EQ(Encode(indented), bytes) << indented;
    ASSERT_EQ(ParseJsonBinary(TypeId::kJsonb, sent), bytes) << indented;
    ASSERT_TRUE(JsonbContains(Jsonb(bytes), Jsonb(bytes))) << indented;
  }
}

TEST_F(JsonTest, TextAndJsonbHaveTheSameParts) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const std::string text = RandomDocument(), bytes = Encode(text);
    const JsonText json(text);
    const Jsonb jsonb(bytes);
    ASSERT_EQ(json.kind(), jsonb.kind()) << text;
    if (!IsContainer(json.kind())) continue;
    int64_t index = 0;
    json.ForEach([&](std::string_view key, JsonText) {
      const bool is_array = json.kind() == JsonKind::kArray;
      const int64_t from_end = --index;
      EXPECT_EQ(Encode((is_array ? json.At(from_end) : json.Find(key)).value().bytes()),
                (is_array ? jsonb.At(from_end) : jsonb.Find(key)).value().bytes())
          << text;
    });
    ASSERT_FALSE(jsonb.Find("absent") || json.Find("absent") || jsonb.At(30) || json.At(30));
  }
}

TEST_F(JsonTest, ScalarsCompareAsTheirKeysDo) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const std::string a = Encode(RandomDocument(3)), b = Encode(RandomDocument(3));
    std::string a_key, b_key;
    AppendJsonbKey(Jsonb(a), a_key);
    AppendJsonbKey(Jsonb(b), b_key);
    ASSERT_TRUE((CompareJsonb(Jsonb(a), Jsonb(b)) <=> 0) == (a_key <=> b_key)) << a << ' ' << b;
  }
}

TEST_F(JsonTest, CanonicalBytesAreEqualAsTheValues) {
  JsonbBuilder a_scratch, b_scratch;
  int spelt_differently = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const std::string a = Encode(R"({"k": [)" + RandomDocument(3) + "]}"),
                      b = Encode(R"({"k": [)" + RandomDocument(3) + "]}");
    const bool equal = CompareJsonb(Jsonb(a), Jsonb(b)) == 0;
    ASSERT_EQ(CanonicalBytes(Jsonb(a), a_scratch) == CanonicalBytes(Jsonb(b), b_scratch), equal);
    spelt_differently += equal && a != b;
  }
  EXPECT_GT(spelt_differently, 0);
}

TEST_F(JsonTest, DamagedTextGetsTheCheckersVerdict) {
  int refused = 0;
  for (int trial = 0; trial < 5 * kTrials; ++trial) {
    std::string text = RandomDocument(2);
    text.replace(random_() % text.size(), random_() % 3,
                 Pick({"", ",", ":", "[", "]", "{", "}", "\"", "\\", "1", ".", " ", "\t", "x",
                       "\\u0000", "\\udc00", "],["}));
    const auto verdict = StateOf([&] { CheckJsonSyntax(text, JsonEscapes::kOnlyText); });
    ASSERT_EQ(StateOf([&] { Encode(text); }), verdict) << text;
    ASSERT_EQ(StateOf([&] { ValidateJson(text); }),
              StateOf([&] { CheckJsonSyntax(text, JsonEscapes::kAny); }))
        << text;
    refused += verdict.has_value();
  }
  EXPECT_GT(refused, kTrials);
}

}  // namespace
}  // namespace threescore
