#include "engine/types/folding.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "engine/storage/hashing.h"
#include "engine/types/utf8.h"

namespace threescore {
namespace {

constexpr Folding kFoldings[] = {{false, false}, {false, true}, {true, false}, {true, true}};

std::string Folded(Folding folding, std::string_view text) {
  std::string folded;
  AppendFolded(folding, text, folded);
  return folded;
}

std::string KeyOf(Folding folding, std::string_view text) {
  std::string key;
  AppendFoldedSortKey(folding, text, key);
  return key;
}

int Sign(int order) { return (order > 0) - (order < 0); }

// If this fails with another version of ICU, stored rows would be looked for in the wrong place.
TEST(Folding, IsPartOfTheStoredFormat) {
  std::vector<uint64_t> hashes;
  for (const Folding folding : kFoldings) {
    std::string folded;
    for (char32_t c = 1; c < 0x30000; ++c) {
      if (c >= 0xd800 && c < 0xe000) continue;
      std::string text;
      AppendCodePoint(c, text);
      AppendFolded(folding, text, folded);
    }
    hashes.push_back(HashBytes(folded));
  }
  EXPECT_EQ(hashes, (std::vector<uint64_t>{7783924322279628272U, 7549354246162141652U,
                                           13226029575320805815U, 2808658130258121602U}));
}

TEST(Folding, EqualityKeysAndComparisonAgree) {
  const std::vector<std::string_view> pieces = {"a", "A", "e", "E", "é", "É", "\u0301",
                                                "s", "ß", "æ", "ø", "O", " ", "\t",
                                                "_", "1", "σ", "ς", "Σ", "語"};
  std::mt19937 random(7);
  const auto draw = [&] {
    std::string text;
    for (size_t count = random() % 4; count > 0; --count) text += pieces[random() % pieces.size()];
    return text;
  };
  for (int round = 0; round < 20'000; ++round) {
    const Folding folding = kFoldings[round % 4];
    const std::string start = draw(), a = start + draw(), b = start + draw();
    const int order = Sign(KeyOf(folding, a).compare(KeyOf(folding, b)));
    ASSERT_EQ(Sign(CompareFolded(folding, a, b)), order) << a << " and " << b;
    ASSERT_EQ(WithoutPadding(Folded(folding, a)) == WithoutPadding(Folded(folding, b)), order == 0)
        << a << " and " << b;
    // The last character takes the text off the table's path.
    ASSERT_EQ(Folded(folding, a) + "語", Folded(folding, a + "語")) << a;
  }
}

}  // namespace
}  // namespace threescore
