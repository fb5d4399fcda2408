#include <cstdio>

#include "kernels.hpp"

int main(int argc, char** argv) {
  Kokkos::ScopeGuard kokkos(argc, argv);
  const int size = 256, repeats = 3000;
  Matrix a("a", size, size);
  Vector x("x", size), y("y", size);
  for (int i = 0; i < size; ++i) x(i) = i % 7, y(i) = i % 3;

  double total = 0;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const Kokkos::TeamPolicy<> rows(size, Kokkos::AUTO);
    Kokkos::parallel_for(rows, AddRows{a, x, size});
    Kokkos::parallel_reduce(rows, Bilinear{a, x, y, size}, total);
  }
  std::printf("%.0f\n", total);
}
