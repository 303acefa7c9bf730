#include "engine/catalog/persistent_map.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <vector>

namespace threescore {
namespace {

TEST(PersistentMap, EveryVersionKeepsWhatItHeld) {
  std::mt19937 random(60);
  std::vector<std::pair<PersistentMap<int, int>, std::map<int, int>>> versions(1);
  for (int step = 0; step < 2000; ++step) {
    auto [map, expected] = versions.back();
    const int key = random() % 200;
    if (random() % 3 == 0) {
      map.Erase(key);
      expected.erase(key);
    } else {
      map.Set(key, step);
      expected[key] = step;
    }
    versions.emplace_back(map, expected);
  }
  for (const auto& [map, expected] : versions) {
    std::vector<int> visited, found, wanted;
    map.ForEach([&](int value) { visited.push_back(value); });
    for (int key = 0; key < 200; ++key) {
      if (const int* value = map.Find(key)) found.push_back(*value);
      if (expected.contains(key)) wanted.push_back(expected.at(key));
    }
    ASSERT_EQ(visited, wanted);
    ASSERT_EQ(found, wanted);
  }
}

}  // namespace
}  // namespace threescore
