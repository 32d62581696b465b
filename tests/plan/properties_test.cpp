// For any request, policy and host: the contract holds or the request is refused, and asking for less never gives more.

#include "support/properties.h"

#include <linux/mount.h>

#include <algorithm>

#include "base/path.h"
#include "plan/clauses.h"
#include "plan/generators.h"
#include "plan/made_up_host.h"
#include "spec/parse.h"
#include "support/results.h"

namespace cordon::test {
namespace {

// A policy and a host. It logs each text, which is shown for a case that fails.
class Host {
 public:
  Host() : policy(must(policy::parse_host_policy(logged(any_host_policy()), "policy.json"))) {}

  // Nothing when the config is refused.
  [[nodiscard]] std::optional<plan::Plan> create(const ConfigText& config) const {
    const auto asked = spec::parse_config(logged(config.json()), "/bundle");
    if (!asked) return std::nullopt;
    const harden::HostFacts facts = made_up_host(*asked, variant);
    auto hardened = harden::harden(*asked, policy, facts);
    if (!hardened) return std::nullopt;
    plan::Plan plan(std::move(*hardened));
    require_clauses(plan, *asked, policy, facts);
    return plan;
  }

  [[nodiscard]] harden::Limits limit(const ResourcesText& resources) const {
    harden::Overrides overrides;
    return must(harden::harden_limits(must(spec::parse_resources(logged(resources.json()))), policy,
                                      made_up_outer_limits(variant), overrides));
  }

  [[nodiscard]] harden::Limits update(const harden::Limits& before, const ResourcesText& resources) const {
    const spec::Resources asked = must(spec::parse_resources(logged(resources.json())));
    const harden::OuterLimits outer = made_up_outer_limits(variant);
    harden::Overrides overrides;
    harden::Limits after = must(harden::harden_update(before, asked, policy, outer, overrides));
    require_update_clauses(before, after, asked, policy, outer);
    return after;
  }

  [[nodiscard]] std::optional<harden::Process> exec(const ProcessText& process) const {
    const auto asked = spec::parse_process(logged(process.json()));
    if (!asked) return std::nullopt;
    const harden::ExecDefaults container{.apparmor_profile = "profile", .selinux_label = "label"};
    const harden::ProcessFacts facts = made_up_process_facts(variant);
    harden::Process hardened = *must(harden::harden_exec(*asked, container, facts));
    require_exec_clauses(hardened, *asked, container, facts);
    return hardened;
  }

 private:
  static std::string logged(std::string text) {
    RC_LOG() << text << '\n';
    return text;
  }

  uint64_t variant = any_below(UINT64_MAX);
  policy::HostPolicy policy;
};

// Counts the cases that a property could judge, so that it cannot pass on refusals alone.
class Property : public testing::Test {
 protected:
  template <class Judge>
  static void expect_always(Judge judge) {
    int cases = 0;
    int judged = 0;
    EXPECT_TRUE(always([&] {
      ++cases;
      judged += judge(Host()) ? 1 : 0;
    }));
    EXPECT_GT(judged, cases / 2);
  }
};

// By a little or by a lot.
int64_t at_most(int64_t amount) {
  return any_below(2) == 0 ? std::min(amount, any_amount()) : std::max<int64_t>(amount - 1, 1);
}

// In a `create`, no request asks for all there is. In an update it asks to keep what there is, and so stays.
ResourcesText tightened(ResourcesText resources, bool is_update) {
  const auto tighten = [&](std::optional<int64_t>& request) {
    if (request > 0) {
      request = at_most(*request);
    } else if (!is_update || request.value_or(0) < 0) {
      request = any_amount();
    }
  };
  for (auto* request : {&resources.memory, &resources.pids, &resources.cpu_quota}) {
    if (any_below(2) == 1) tighten(*request);
  }
  return resources;
}

Duration deadline_of(const plan::Plan& plan) {
  return plan.is_sandbox() ? Duration{INT64_MAX} : std::get<harden::Deadline>(plan->lifetime).after_start;
}

// The attributes of what the caller mounted on `place` last.
std::optional<uint64_t> attributes_at(const plan::Plan& plan, const std::string& place) {
  std::optional<uint64_t> attributes;
  for (const harden::Mount& mount : plan->file_system.mounts) {
    std::visit([&](const auto& kind) { attributes = kind.destination == place ? kind.attributes : attributes; }, mount);
  }
  return attributes;
}

TEST_F(Property, APlanMeetsEveryClause) {
  expect_always([](const Host& host) { return host.create(any_config()).has_value(); });
}

TEST_F(Property, TighterLimitsNeverGiveLooserOnes) {
  expect_always([](const Host& host) {
    ConfigText config{.process = {.scheduler = "SCHED_OTHER"}, .resources = any_resources()};
    config.others = R"("root":{"path":"rootfs"})";
    const auto loose = host.create(config);
    config.resources = tightened(config.resources, false);
    const auto tight = host.create(config);
    RC_ASSERT(loose.has_value() && tight.has_value());
    require_no_looser((*tight)->limits, (*loose)->limits);
    return true;
  });
}

TEST_F(Property, AShorterDeadlineNeverGivesALongerOne) {
  expect_always([](const Host& host) {
    ConfigText config = any_config();
    const int64_t longer = any_amount();
    const auto deadline_for = [&, in_variable = any_below(2) == 1](int64_t tenths) {
      const std::string text = cordon::format("{}.{}ns", tenths / 10, tenths % 10);
      if (in_variable) config.process.env.push_back("CORDON_DEADLINE=" + text);
      if (!in_variable) config.annotations["dev.cordon.deadline"] = text;
      return host.create(config);
    };
    const auto loose = deadline_for(longer);
    if (!loose) return false;
    RC_ASSERT(deadline_of(deadline_for(at_most(longer)).value()).nanoseconds <= deadline_of(*loose).nanoseconds);
    return true;
  });
}

TEST_F(Property, MoreReadOnlyMountsAndMasksNeverGiveFewer) {
  expect_always([](const Host& host) {
    ConfigText config = any_config();
    const auto loose = host.create(config);
    std::map<std::string, bool> made_read_only;
    for (MountText& mount : config.mounts) {
      const bool is_chosen = made_read_only[path::clean(mount.destination)] = any_below(2) == 1;
      if (is_chosen) mount.options.emplace_back("ro");
    }
    config.masked_paths.push_back(any_place());
    config.read_only_paths.push_back(any_place());
    const auto tight = host.create(config);
    if (!loose || !tight) return false;

    for (const auto list : {&harden::FileSystem::masked_paths, &harden::FileSystem::read_only_paths}) {
      RC_ASSERT(std::ranges::includes((*tight)->file_system.*list, (*loose)->file_system.*list));
    }
    for (const auto& [place, is_chosen] : made_read_only) {
      const auto before = attributes_at(*loose, place);
      if (!before) continue;
      const uint64_t least = *before | (is_chosen ? MOUNT_ATTR_RDONLY : 0);
      RC_ASSERT((attributes_at(*tight, place).value() & least) == least);
    }
    return true;
  });
}

TEST_F(Property, UpdatesMeetEveryClause) {
  expect_always([](const Host& host) {
    harden::Limits limits = host.limit(any_resources());
    for (int round = 0; round < 2; ++round) limits = host.update(host.update(limits, {}), any_resources());
    return true;
  });
}

TEST_F(Property, ATighterUpdateNeverGivesLooserLimits) {
  expect_always([](const Host& host) {
    const harden::Limits before = host.limit(any_resources());
    const ResourcesText loose = any_resources();
    require_no_looser(host.update(before, tightened(loose, true)), host.update(before, loose));
    return true;
  });
}

TEST_F(Property, AnExecMeetsEveryClauseAndAHumblerOneNeverGetsMore) {
  expect_always([](const Host& host) {
    ProcessText process = any_process();
    const auto loose = host.exec(process);
    if (!loose) return false;
    if (process.oom_score) *process.oom_score += static_cast<int64_t>(any_below(1001 - *process.oom_score));
    if (process.nice) *process.nice += static_cast<int64_t>(any_below(20 - *process.nice));
    if (process.open_files) process.open_files = at_most(*process.open_files);
    const harden::Process tight = host.exec(process).value();
    RC_ASSERT(tight.oom_score_adjustment >= loose->oom_score_adjustment);
    RC_ASSERT(tight.scheduler.nice >= loose->scheduler.nice);
    RC_ASSERT(
        std::ranges::equal(tight.rlimits, loose->rlimits, std::less_equal(), &spec::Rlimit::hard, &spec::Rlimit::hard));
    return true;
  });
}

}  // namespace
}  // namespace cordon::test
