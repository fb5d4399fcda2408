#include <cstdio>
#include <memory>

struct Rule {
  virtual ~Rule() = default;
  virtual unsigned next(unsigned value) const = 0;
};

struct Scramble : Rule {
  unsigned next(unsigned value) const override { return value ^ (value >> 3); }
};

int main() {
  const std::unique_ptr<Rule> rule = std::make_unique<Scramble>();
  unsigned total = 0;
  for (unsigned value = 0; value < 600'000'000; ++value) total += rule->next(value);
  std::printf("%u\n", total);
}
