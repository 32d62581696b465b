#pragma once

#include <string>

#include "report/report.h"
#include "sys/fd.h"

namespace cordon::ops {

// Where `cordon --report FILE` writes. It may lie in a folder that the workload can change.
class ReportFile {
 public:
  // Call it before the run. /dev/fd/N, /dev/stdout, /dev/stderr, a FIFO and a device are written to. Anything else, a
  // link too, is replaced.
  static Result<ReportFile> open(const std::string& path);

  // Call it when the workload is gone.
  [[nodiscard]] Result<> write(const report::Report& report) const;

 private:
  explicit ReportFile(std::string path) : path_(std::move(path)) {}
  Result<> prepare();
  [[nodiscard]] Result<> replace(std::string_view text) const;

  std::string path_;
  sys::Fd stream_;
  sys::Fd folder_;  // when there is no stream
};

}  // namespace cordon::ops
