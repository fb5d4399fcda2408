// Fits a parabola to noisy points by least squares.
#include "model.hpp"

#include <iostream>

Eigen::VectorXd Model::at(const Eigen::VectorXd& x) const {
  return 1 + 2 * x.array() + curvature * x.array().square() + (9 * x).array().sin() / 10;
}

Eigen::VectorXd fit(const Eigen::VectorXd& x, const Eigen::VectorXd& y) {
  Eigen::MatrixXd powers(x.size(), 3);
  powers << Eigen::VectorXd::Ones(x.size()), x, x.cwiseAbs2();
  return powers.householderQr().solve(y);
}

int main() {
  const Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(50, -5, 5);
  std::cout << "coefficients: " << fit(x, Model().at(x)).transpose() << "\n";
}
