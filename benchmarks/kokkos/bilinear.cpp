#include "kernels.hpp"

void Bilinear::operator()(const Team& team, double& total) const {
  const int row = team.league_rank();
  double product = 0;
  Kokkos::parallel_reduce(
      Kokkos::TeamThreadRange(team, columns),
      [&](int column, double& sum) { sum += a(row, column) * x(column); }, product);
  total += y(row) * product;
}
