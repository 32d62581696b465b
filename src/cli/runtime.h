#pragma once

#include <span>
#include <string>

namespace cordon::cli {

// All of cordon-runtime. `words` follow the program's name. Gives the exit status.
int run_runtime(std::span<const std::string> words);

}  // namespace cordon::cli
