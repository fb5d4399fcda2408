#include <algorithm>
#include <cstdio>
#include <random>
#include <unordered_map>
#include <vector>

int main() {
  std::mt19937 random(1);
  std::vector<unsigned> keys;
  for (int i = 0; i < 2000000; ++i) keys.push_back(random() % 5000);
  std::unordered_map<unsigned, long> counts;
  for (int pass = 0; pass < 20; ++pass)
    for (unsigned key : keys) counts[key] += pass;
  std::sort(keys.begin(), keys.end(), [](unsigned a, unsigned b) { return a > b; });
  std::printf("%ld %u\n", counts[7], keys[1000]);
}
