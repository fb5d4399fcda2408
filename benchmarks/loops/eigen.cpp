#include <Eigen/Dense>
#include <cstdio>

int main() {
  Eigen::MatrixXd grid = Eigen::MatrixXd::Ones(256, 256);
  for (int pass = 0; pass < 10000; ++pass)
    for (int column = 1; column < grid.cols(); ++column)
      for (int row = 0; row < grid.rows(); ++row)
        grid(row, column) = grid(row, column) / 2 + grid(row, column - 1) / 4 + row;
  std::printf("%.3f\n", grid.sum());
}
