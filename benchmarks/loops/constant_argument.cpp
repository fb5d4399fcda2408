#include <cstdio>
#include <vector>

static unsigned checksum(const std::vector<unsigned>& values, unsigned divisor) {
  unsigned total = 0;
  for (unsigned value : values) total += value % divisor;
  return total;
}

int main() {
  std::vector<unsigned> values(1 << 16, 77);
  unsigned total = 0;
  for (unsigned round = 0; round < 8000; ++round) {
    values[round] = round;
    total += checksum(values, 8);
  }
  std::printf("%u\n", total);
}
