#include <unistd.h>

#include <algorithm>
#include <vector>

#include "cli/runtime.h"

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  ::_exit(cordon::cli::run_runtime(words));  // nothing is buffered, and destructors would only cost time
}
