#include "plan/made_up_host.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/path.h"
#include "harden/environment.h"

namespace cordon::test {
namespace {

using harden::Guard;

// Takes one digit of the variant for each choice.
template <class T>
T choose(uint64_t& variant, std::initializer_list<T> choices) {
  const T chosen = choices.begin()[variant % choices.size()];
  variant /= choices.size();
  return chosen;
}

uint32_t type_of(std::string_view path) {
  if (path == "/dev/null" || path == "/dev/mem") return S_IFCHR;
  if (path == "/dev/sda") return S_IFBLK;
  if (path.ends_with(".sock")) return S_IFSOCK;
  if (path.ends_with(".fifo")) return S_IFIFO;
  return path.ends_with(".txt") || path.ends_with("/hosts") ? S_IFREG : S_IFDIR;
}

harden::SourceFacts made_up_source(const spec::Mount& mount, const std::vector<harden::Place>& places,
                                   uint64_t variant) {
  harden::SourceFacts facts{.resolved = path::clean(mount.source)};
  facts.mode = type_of(facts.resolved) | choose(variant, {0755U, 0700U, 0777U});
  facts.owner = choose(variant, {1000U, 0U, 100'000U, UINT32_MAX - 1});
  facts.group = choose(variant, {1000U, 0U, 5U});
  facts.may_map_ids = choose(variant, {true, false});
  facts.tmpfs_size = choose<std::optional<Bytes>>(variant, {std::nullopt, Bytes{}, gibibytes(64)});
  facts.verdict =
      harden::judge_source(facts.resolved, facts.mode, makedev(1, facts.resolved == "/dev/null" ? 3 : 1), places);
  facts.is_git_metadata = (facts.resolved + "/").find("/.git/") != std::string::npos;
  if (S_ISDIR(facts.mode) && path::name(facts.resolved).starts_with("repo")) {
    facts.guards = {{Guard::Kind::kMask, "a/b/.git/watch.sock", {}, harden::Clause::kHost},
                    {Guard::Kind::kReadOnly, "a/b/.git/hooks"},
                    {Guard::Kind::kReadOnly, "a/b/.git-hooks"},
                    {Guard::Kind::kReadOnly, "a/b/.git"},
                    {Guard::Kind::kReadOnly, ".git"},
                    {Guard::Kind::kPin, "c/d"},
                    {Guard::Kind::kMask, "run/a.sock", {}, harden::Clause::kHost}};
  }
  return facts;
}

}  // namespace

harden::OuterLimits made_up_outer_limits(uint64_t variant) {
  using Count = std::optional<uint64_t>;
  return {.memory = choose<std::optional<Bytes>>(variant, {std::nullopt, mebibytes(100), gibibytes(64)}),
          .pids = choose<Count>(variant, {std::nullopt, 2, 50, 1'000'000}),
          .millicpus = choose<Count>(variant, {std::nullopt, std::nullopt, 10, 333, 64'000}),
          .host_cpus = choose(variant, {16U, 1U, 2U})};
}

harden::ProcessFacts made_up_process_facts(uint64_t variant) {
  harden::ProcessFacts facts{
      .may_raise_rlimits = choose(variant, {true, false}),
      .nice = choose(variant, {0, -20, 10}),
      .oom_score_adjustment = choose(variant, {0, -999, 500}),
      .passwd_home = choose<std::optional<std::string>>(variant, {"/root", std::nullopt, "/usr/sbin", "../etc"})};
  facts.hard_rlimits.fill(choose<uint64_t>(variant, {RLIM_INFINITY, 1024}));
  return facts;
}

harden::HostFacts made_up_host(const spec::Spec& spec, uint64_t variant) {
  harden::HostFacts facts{.outer_limits = made_up_outer_limits(variant),
                          .process = made_up_process_facts(variant >> 8),
                          .resolved_root = path::clean(spec.root_path)};
  variant >>= 16;
  const std::string home = path::clean(harden::requested_home(spec.process, facts.process));
  facts.resolved_home = choose<std::optional<std::string>>(variant, {home, home, std::nullopt, "/usr/bin", "/tmp/a"});
  std::vector<harden::Place> places = harden::default_places();
  for (std::string& root : harden::engine_roots_of(spec)) {
    places.push_back({harden::Place::Kind::kEngine, std::move(root)});
  }
  for (const spec::Mount& mount : spec.mounts) {
    facts.sources.push_back(mount.options.bind ? made_up_source(mount, places, variant++) : harden::SourceFacts{});
  }
  return facts;
}

}  // namespace cordon::test
