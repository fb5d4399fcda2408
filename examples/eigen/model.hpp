// The curve that the points lie near.
#pragma once
#include <Eigen/Dense>

struct Model {
  double curvature = 0.5;
  Eigen::VectorXd at(const Eigen::VectorXd& x) const;
};
