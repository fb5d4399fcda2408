#include <cstdio>
#include <vector>

int main(int argc, char**) {
  std::vector<unsigned char> sums(100000 * argc, 1), steps(sums.size(), 2);
  for (int pass = 0; pass < 60000; ++pass)
    for (std::size_t i = 0, size = sums.size(); i < size; ++i) sums[i] += steps[i] + pass;
  std::printf("%d\n", sums[77]);
}
