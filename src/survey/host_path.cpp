#include "survey/host_path.h"

#include "base/path.h"
#include "base/text.h"
#include "sys/absence.h"

namespace cordon::survey {
namespace {

constexpr uint64_t kMostSteps = 2'000'000;
constexpr size_t kMostLinks = 40;     // as in the kernel
constexpr size_t kBytesPerStep = 64;  // so that the paths which are kept are bounded too

// The error's own text would name a path that may lie outside the mounts.
Failure cannot_trace(const Error& error) { return fail_with(error.code, "follow a path that it names"); }

Result<Route> arrive(Route route, sys::Fd fd) {
  TRY_ASSIGN(route.end.status, sys::status_of(fd));
  route.end.fd = std::move(fd);
  return route;
}

}  // namespace

Result<Tracer> Tracer::make() {
  TRY_ASSIGN(sys::Fd root, sys::open("/", O_PATH | O_DIRECTORY));
  return Tracer(std::move(root));
}

Result<> Tracer::spend(uint64_t steps) {
  steps_ += steps;
  if (steps_ > kMostSteps) return fail("the mounts hold too much repository metadata to examine");
  return {};
}

Result<Route> Tracer::trace(std::string_view path) {
  TRY(spend(1 + path.size() / kBytesPerStep));
  if (path.find("/..") != std::string_view::npos) return trace_by_steps(path);
  Route route{.end = {.path = path::clean(path)}};
  auto fd = sys::open_beneath(root_, std::string_view(route.end.path).substr(1));
  if (failed_with(fd, ELOOP) || failed_with(fd, EACCES)) return trace_by_steps(path);
  if (!fd) return sys::leads_nowhere(fd.error().code) ? Result<Route>(std::move(route)) : cannot_trace(fd.error());
  TRY_ASSIGN(route, arrive(std::move(route), std::move(*fd)));
  return S_ISLNK(route.end.status.st_mode) ? trace_by_steps(path) : std::move(route);
}

Result<Route> Tracer::trace_by_steps(std::string_view path) {
  Route route{.end = {.path = "/"}};
  std::string& reached = route.end.path;
  TRY_ASSIGN(sys::Fd here, sys::duplicate(root_));
  std::string pending(path);
  for (std::string_view rest = pending; !rest.empty();) {
    const std::string name(take_until(rest, '/'));
    if (name.empty() || name == ".") continue;
    TRY(spend(1 + reached.size() / kBytesPerStep));
    auto next = sys::open_at(here, name, O_PATH | O_NOFOLLOW);
    if (!next && !sys::leads_nowhere(next.error().code)) return cannot_trace(next.error());
    if (!next || route.links.size() > kMostLinks) {
      route.is_barred = failed_with(next, EACCES);
      reached = path::join(reached, name);
      if (!route.is_barred && rest.find("..") == std::string_view::npos) reached += cordon::format("/{}", rest);
      reached = path::clean(reached);
      return route;
    }
    TRY_ASSIGN(const sys::Status status, sys::status_of(*next));
    if (!S_ISLNK(status.st_mode)) {
      if (name == "..") route.detours.push_back(reached);
      reached = name == ".." ? std::string(path::parent(reached)) : path::join(reached, name);
      here = std::move(*next);
      continue;
    }
    route.links.push_back(path::join(reached, name));
    TRY_ASSIGN(const std::string target, sys::read_link(*next, ""));
    pending = cordon::format("{}/{}", target, rest);
    rest = pending;
    if (rest.starts_with('/')) {
      reached.resize(1);
      TRY_ASSIGN(here, sys::duplicate(root_));
    }
  }
  return arrive(std::move(route), std::move(here));
}

std::optional<std::string> expand_home(std::string_view path, uint32_t own_uid, std::string_view passwd) {
  const std::string_view user = take_until(path, '/').substr(1);
  while (!passwd.empty()) {
    std::string_view line = take_until(passwd, '\n');
    const std::string_view name = take_until(line, ':');
    take_until(line, ':');
    const auto uid = parse_integer<uint32_t>(take_until(line, ':'));
    take_until(line, ':');
    take_until(line, ':');
    if (user.empty() ? uid == own_uid : name == user) return cordon::format("{}/{}", take_until(line, ':'), path);
  }
  return std::nullopt;
}

}  // namespace cordon::survey
