#include "ops/events.h"

#include "json/writer.h"
#include "sys/process.h"

namespace cordon::ops {
namespace {

std::optional<int64_t> nanoseconds(std::optional<Duration> time) {
  return time ? std::optional(time->nanoseconds) : std::nullopt;
}

std::optional<uint64_t> count(std::optional<Bytes> bytes) { return bytes ? std::optional(bytes->count) : std::nullopt; }

// The figures are sums over all devices, so they name none.
void write_io(json::Writer& out, std::string_view name, std::optional<uint64_t> read, std::optional<uint64_t> written) {
  if (!read && !written) return;
  out.begin_array(name);
  out.begin_object().field("op", "Read").field("value", read).end_object();
  out.begin_object().field("op", "Write").field("value", written).end_object();
  out.end_array();
}

json::Writer begin_event(std::string_view type, const ContainerId& id) {
  json::Writer out;
  out.begin_object().field("type", type).field("id", id.text());
  return out;
}

Result<std::string> current_stats(const Container& container) {
  TRY_ASSIGN(const cgroup::Usage usage, container.cgroup().usage());
  return stats_event(container.id, usage, container.state.limits);
}

Result<Container> find_alive(const Context& context, const ContainerId& id) {
  TRY_ASSIGN(Container container, find(context, id));
  if (!container.guardian) return not_running(id);
  return container;
}

}  // namespace

std::string stats_event(const ContainerId& id, const cgroup::Usage& usage, const harden::Limits& limits) {
  json::Writer out = begin_event("stats", id);
  out.begin_object("data").begin_object("cpu");
  out.begin_object("usage").field("total", nanoseconds(usage.cpu_time));
  out.field("kernel", nanoseconds(usage.system_time)).field("user", nanoseconds(usage.user_time)).end_object();
  out.begin_object("throttling").field("periods", usage.periods).field("throttledPeriods", usage.throttled_periods);
  out.field("throttledTime", nanoseconds(usage.throttled_time)).end_object().end_object();

  out.begin_object("memory").begin_object("usage").field("limit", limits.memory.count);
  out.field("usage", count(usage.memory)).field("max", count(usage.peak_memory)).end_object().end_object();
  // Both count the guardian.
  out.begin_object("pids").field("current", usage.pids).field("limit", limits.pids_max()).end_object();

  out.begin_object("blkio");
  write_io(out, "ioServiceBytesRecursive", count(usage.read_bytes), count(usage.written_bytes));
  write_io(out, "ioServicedRecursive", usage.reads, usage.writes);
  return out.end_object().end_object().end_object().take();
}

Result<std::string> stats(const Context& context, const ContainerId& id) {
  TRY_ASSIGN(const Container container, find_alive(context, id));
  return current_stats(container);
}

Result<> follow_events(const Context& context, const ContainerId& id, Duration interval,
                       const std::function<Result<>(const std::string&)>& emit) {
  TRY_ASSIGN(Container container, find_alive(context, id));
  while (true) {
    TRY_ASSIGN(const bool ended, sys::wait_readable(container.guardian, interval));
    if (ended) break;
    TRY_ASSIGN(auto stored, container.folder.read_state());  // an `update` may have changed the limits
    if (stored) container.state = std::move(*stored);
    auto line = current_stats(container);
    if (sys::wait_readable(container.guardian, Duration{}).value_or(false)) break;  // the cgroup may have gone
    if (!line) return forward_failure(line.error());
    TRY(emit(*line));
  }
  // Any OOM kill ends the container, and the record outlives the cgroup.
  TRY_ASSIGN(const report::RunRecord record, container.folder.read_record());
  if (!report::is_oom_kill(record.progress.ending)) return {};
  return emit(begin_event("oom", id).end_object().take());
}

}  // namespace cordon::ops
