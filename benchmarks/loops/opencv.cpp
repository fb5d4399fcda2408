#include <cstdio>
#include <opencv2/core.hpp>

int main() {
  cv::Mat image(512, 512, CV_32S, cv::Scalar(1));
  for (int pass = 0; pass < 1500; ++pass)
    for (int y = 1; y < 512; ++y)
      for (int x = 0; x < 512; ++x) image.at<int>(y, x) = (image.at<int>(y - 1, x) + x + pass) & 255;
  std::printf("%d\n", image.at<int>(511, 300));
}
