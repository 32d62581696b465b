#pragma once

#include <sys/types.h>

#include <span>
#include <string>

#include "base/result.h"

namespace cordon::cli {

// Runs the host's ps(1) with `options`, or with -ef, and keeps the rows of `pids`, which are sorted.
Result<std::string> process_table(std::span<const pid_t> pids, std::span<const std::string> options);

Result<std::string> keep_rows(std::string_view table, std::span<const pid_t> pids);

}  // namespace cordon::cli
