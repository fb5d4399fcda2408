#include "kernels.hpp"

void AddRows::operator()(const Team& team) const {
  const int row = team.league_rank();
  Kokkos::parallel_for(Kokkos::TeamThreadRange(team, columns),
                       [&](int column) { a(row, column) += x(column); });
}
