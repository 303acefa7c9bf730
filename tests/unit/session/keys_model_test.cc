// Random writes to a parent and a child table, beside a model of both.
#include <map>
#include <random>

#include "tests/unit/session/upkeep_fixture.h"

namespace threescore {
namespace {

// A parent's key is the text 'k' || n, and a child's is an integer.
struct Model {
  std::map<int, int> parents;   // To a counter.
  std::map<int, int> children;  // To their parents.
};

class KeysModelTest : public UpkeepTest, public testing::WithParamInterface<const char*> {
 protected:
  // Mostly a few numbers, and sometimes enough for a file that stores its indexes.
  std::pair<int, int> DrawRange() {
    const int first = random_() % 4 == 0 ? random_() % 100'000 : random_() % 60;
    return {first, first + (random_() % 6 == 0 ? 17'000 + random_() % 3000 : random_() % 4)};
  }

  // Each gives a statement, and changes `next` as it would. `error` is set if it must fail.
  std::string Insert(int first, int last) {
    const int way = random_() % 3;
    for (int key = first; key <= last; ++key) {
      const auto [parent, is_new] = next_.parents.emplace(key, 0);
      if (!is_new && way == 0) error_ = "23505";
      if (!is_new && way == 2) ++parent->second;
    }
    constexpr const char* kEndings[] = {"", "ON CONFLICT DO NOTHING",
                                        "ON CONFLICT (id) DO UPDATE SET n = p.n + 1"};
    return fmt::format("INSERT INTO p SELECT 'k' || i, 0 FROM generate_series({}, {}) i {}", first,
                       last, kEndings[way]);
  }

  std::string AddChildren(int first, int last) {
    const int offset = next_child_;
    next_child_ += last + 1;
    for (int key = first; key <= last; ++key) {
      next_.children[offset + key] = key;
      if (!next_.parents.contains(key)) error_ = "23503";
    }
    return fmt::format("INSERT INTO c SELECT {} + i, 'k' || i FROM generate_series({}, {}) i",
                       offset, first, last);
  }

  std::string Delete(int first, int last) {
    const auto goes = [&](int key) { return key >= first && key <= last; };
    std::erase_if(next_.parents, [&](const auto& parent) { return goes(parent.first); });
    std::erase_if(next_.children, [&](const auto& child) { return goes(child.second); });
    return fmt::format("DELETE FROM p WHERE id IN (SELECT 'k' || generate_series({}, {}))", first,
                       last);
  }

  std::string Rename(int from, int /*last*/) {
    const int to = random_() % 60;
    if (auto parent = next_.parents.extract(from)) {
      parent.key() = to;
      if (!next_.parents.insert(std::move(parent)).inserted) error_ = "23505";
      for (auto& [child, key] : next_.children) key = key == from ? to : key;
    }
    return fmt::format("UPDATE p SET id = 'k{}' WHERE id = 'k{}'", to, from);
  }

  void Compare() {
    int64_t parents = 0, children = 0;
    for (const auto& [key, n] : model_.parents) parents += int64_t{key + 1} * (n + 1);
    for (const auto& [child, key] : model_.children) children += int64_t{child % 7 + 1} * (key + 1);
    EXPECT_EQ(
        Sql("SELECT count(*), coalesce(sum((substr(id, 2)::bigint + 1) * (n + 1)), 0) FROM p"),
        fmt::format("{},{}", model_.parents.size(), parents));
    EXPECT_EQ(
        Sql("SELECT count(*), coalesce(sum((id % 7 + 1) * (substr(p, 2)::int + 1)), 0) FROM c"),
        fmt::format("{},{}", model_.children.size(), children));
    const int key = DrawRange().second;
    EXPECT_EQ(Sql(fmt::format("SELECT n FROM p WHERE id = 'k{}'", key)),
              model_.parents.contains(key) ? std::to_string(model_.parents[key]) : "");
  }

  void RunSteps() {
    using Self = KeysModelTest;
    constexpr std::string (Self::* kWrites[])(int, int) = {
        &Self::Insert, &Self::Insert, &Self::AddChildren, &Self::Delete, &Self::Rename};
    for (int step = 0; step < 120 && !HasFailure(); ++step) {
      next_ = model_;
      error_.clear();
      const auto [first, last] = DrawRange();
      const std::string sql = (this->*kWrites[random_() % std::size(kWrites)])(first, last);
      SCOPED_TRACE(sql);
      EXPECT_THAT(Sql(sql), testing::MatchesRegex(error_.empty() ? "[A-Z]+ .*" : error_));
      if (error_.empty()) model_ = std::move(next_);
      if (step % 25 == 24) Sql("VACUUM");
      if (step % 40 == 39) Restart();
      Compare();
    }
  }

  std::mt19937 random_{std::string_view(GetParam()).size()};
  Model model_, next_;
  std::string error_;
  int next_child_ = 0;
};

TEST_P(KeysModelTest, AgreesWithTheModel) {
  ASSERT_EQ(Sql(fmt::format("CREATE TABLE p (id text PRIMARY KEY, n int) WITH (DISTRIBUTION = {});"
                            "CREATE TABLE c (id int PRIMARY KEY,"
                            "  p text REFERENCES p ON DELETE CASCADE ON UPDATE CASCADE);"
                            "CREATE INDEX ON c (p)",
                            GetParam())),
            "CREATE INDEX");
  RunSteps();
}

INSTANTIATE_TEST_SUITE_P(Distributions, KeysModelTest,
                         testing::Values("ROUND_ROBIN", "HASH (id)", "HASH (n)"));

}  // namespace
}  // namespace threescore
