#include "cli/log.h"

#include "base/text.h"
#include "json/writer.h"
#include "ops/clock.h"
#include "sys/file.h"

namespace cordon::cli {
namespace {

void tell_stderr(std::string_view message) {
  std::ignore = sys::write_all(sys::BorrowedFd(STDERR_FILENO), "cordon-runtime: " + printable(message) + '\n');
}

Result<> append(const std::string& path, std::string_view records) {
  TRY_ASSIGN(const sys::Fd file, sys::open(path, O_WRONLY | O_CREAT | O_APPEND, 0644));
  return sys::write_all(file, records);
}

void report(const Log& log, std::string_view level, std::string_view message) {
  tell_stderr(level == "error" ? std::string(message) : cordon::format("{}: {}", level, message));
  if (log.path.empty()) return;
  const auto logged = append(log.path, log_record(log.format, level, message, ops::timestamp_now()));
  if (!logged) tell_stderr("--log: " + logged.error().message);
}

}  // namespace

std::string log_record(LogFormat format, std::string_view level, std::string_view message, std::string_view time) {
  json::Writer out;
  if (format == LogFormat::kText) {
    return cordon::format("time=\"{}\" level={} msg={}\n", time, level, out.value(printable(message)).take());
  }
  return out.begin_object().field("level", level).field("msg", message).field("time", time).end_object().take() + '\n';
}

void Log::error(std::string_view message) const { report(*this, "error", message); }

void Log::warning(std::string_view message) const { report(*this, "warning", message); }

void Log::overrides(const harden::Overrides& overrides) const {
  if (path.empty() || overrides.empty()) return;
  const std::string now = ops::timestamp_now();
  std::string records;
  for (const harden::Override& entry : overrides) {
    const std::string message = cordon::format("overrode {} ({}): requested {}, effective {}: {}", entry.field,
                                               name_of(entry.clause), entry.requested, entry.effective, entry.reason);
    records += log_record(format, "info", message, now);
  }
  std::ignore = append(path, records);  // the container runs, and its state lists them too
}

}  // namespace cordon::cli
