#include <array>

#include "cli/requests.h"
#include "cli/verb.h"
#include "ops/lifecycle.h"
#include "ops/signals.h"

namespace cordon::cli {
namespace {

constexpr auto kKillFlags = std::to_array<Flag>({{"all", 'a', "", "signal every process of the workload"}});
constexpr auto kDeleteFlags =
    std::to_array<Flag>({{"force", 'f', "", "kill a running container, and accept an unknown id"}});

template <Result<> (*kAction)(const ops::Context&, const ContainerId&)>
Result<int> with_id(const Invocation& call) {
  TRY_ASSIGN(const ContainerId id, call.id());
  return exit_status(kAction(call.context, id));
}

Result<int> kill(const Invocation& call) {
  const auto& operands = call.arguments.operands();
  TRY_ASSIGN(const ContainerId id, call.id());
  TRY_ASSIGN(const int signal, ops::parse_signal(operands.size() > 1 ? operands[1] : "TERM"));
  return exit_status(ops::kill(call.context, id, signal, call.arguments.has("all")));
}

Result<int> remove(const Invocation& call) {
  TRY_ASSIGN(const ContainerId id, call.id());
  return exit_status(ops::remove(call.context, id, call.arguments.has("force")));
}

Result<int> update(const Invocation& call) {
  TRY_ASSIGN(const ContainerId id, call.id());
  TRY_ASSIGN(const spec::Resources resources, requested_resources(call.arguments));
  return exit_status(ops::update(call.context, id, resources));
}

constexpr auto kVerbs = std::to_array<Verb>({
    {"start", "Run the command of a created container.", {{}, "ID", 1, 1}, with_id<ops::start>},
    {"kill", "Send a signal; default TERM.", {kKillFlags, "ID [SIGNAL]", 1, 2}, kill},
    {"delete", "Remove a container and all that it holds.", {kDeleteFlags, "ID", 1, 1}, remove},
    {"pause", "Freeze a container. Its deadline keeps counting.", {{}, "ID", 1, 1}, with_id<ops::pause>},
    {"resume", "Thaw a paused container.", {{}, "ID", 1, 1}, with_id<ops::resume>},
    {"update", "Change the limits, up to the host's ceilings.", {kUpdateFlags, "ID", 1, 1}, update},
});

}  // namespace

std::span<const Verb> managing_verbs() { return kVerbs; }

}  // namespace cordon::cli
