#pragma once

#include <optional>

#include "ops/context.h"
#include "ops/report_file.h"

namespace cordon::ops {

// The report of one `cordon` command, over all of its attempts.
class RunReport {
 public:
  // Call it before anything else can fail. With no path, no file is written.
  static Result<RunReport> open(const std::optional<std::string>& path);

  void add(const report::Report& attempt) { report::add_attempt(report_, attempt); }

  // Takes what the command is about to exit with, and gives that back unless the file cannot be written.
  Result<int> finish(Result<int> status);

  [[nodiscard]] const report::Report& report() const { return report_; }

 private:
  void note_failure(const Error& cause);
  void note_status(int status);

  std::optional<ReportFile> file_;
  report::Report report_;
};

}  // namespace cordon::ops
