#include <cordon/cordon.h>

#include <iostream>

int main(int argc, char** argv) {
  const auto policy = cordon::Policy::workspace(".").memory("256MiB").deadline(std::chrono::seconds(10));
  const cordon::Completion done = cordon::run({argv + 1, argv + argc}, policy);
  std::cout << done.out.text << cordon::to_string(done.outcome) << ", status " << done.status << '\n';
  std::cerr << done.err.text;
  return done.status;
}
