#include <Eigen/Dense>
#include <cstdio>

int main() {
  Eigen::Matrix3d turn;
  turn << 0, -1, 0, 1, 0, 0, 0, 0, 1;
  Eigen::Vector3d point(1, 2, 3), total = Eigen::Vector3d::Zero();
  for (int step = 0; step < 50000000; ++step) {
    point = turn * point;
    total += point.cross(Eigen::Vector3d::UnitX()) + 0.5 * point;
  }
  std::printf("%.1f\n", total.norm());
}
