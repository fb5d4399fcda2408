#pragma once
#include <Kokkos_Core.hpp>

using Team = Kokkos::TeamPolicy<>::member_type;
using Matrix = Kokkos::View<double**>;
using Vector = Kokkos::View<double*>;

// y^T A x, one row per team.
struct Bilinear {
  Matrix a;
  Vector x, y;
  int columns;
  void operator()(const Team& team, double& total) const;
};

// Adds x to every row of A.
struct AddRows {
  Matrix a;
  Vector x;
  int columns;
  void operator()(const Team& team) const;
};
