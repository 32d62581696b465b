#include <rapidcheck.h>
#include <seccomp.h>
#include <sys/personality.h>
#include <sys/syscall.h>

#include "helpers.h"
#include "seccomp/shrink.h"
#include "support/results.h"
#include "support/temp_folder.h"

namespace cordon::seccomp {
namespace {

using test::error_of;
using test::must;
using testing::HasSubstr;

constexpr Profile::Action kDeny{Kind::kErrno, EPERM};
constexpr Profile::Action kPermit{Kind::kAllow};

Result<Filter> try_compile(const Profile& profile) { return compile(profile, test::TempFolder().path()); }
std::vector<sock_filter> compiled(const Profile& profile) { return must(try_compile(profile)).instructions; }

// Few enough that arguments and comparisons often meet.
uint64_t any_value() {
  constexpr std::array<uint64_t, 10> kValues{0, 1, 8, 9, 40, 0x20000, 0xffffffff, 1UL << 32, (1UL << 32) + 8, ~0UL};
  return kValues[*rc::gen::resize(100, rc::gen::inRange<size_t>(0, kValues.size()))];
}

unsigned any_below(size_t limit) { return *rc::gen::resize(100, rc::gen::inRange(0U, static_cast<unsigned>(limit))); }

Profile::Action any_action() { return {static_cast<Kind>(any_below(8)), static_cast<uint16_t>(1 + any_below(3))}; }

Profile any_profile() {
  static const std::vector<std::string> names = engine_like_profile().rules[0].names;
  Profile profile{.default_action = any_action()};
  for (unsigned count = any_below(120); count > 0; --count) {
    Profile::Rule rule{.names = {names[any_below(names.size())]}, .action = any_action()};
    for (unsigned tests = any_below(4); tests > 0; --tests) {
      rule.comparisons.push_back({any_below(6), static_cast<Operator>(any_below(7)), any_value(), any_value()});
    }
    profile.rules.push_back(rule);
  }
  return profile;
}

void assert_same_verdicts(const Translation& translation) {
  const std::vector<sock_filter> shrunk = must(shrink(translation));
  RC_ASSERT(outcome_under({}, [&] { return load(shrunk, 0) ? 0 : -1; }) != EINVAL);
  std::vector<uint32_t> numbers{0x3fffffff, 0x40000000, 0x40000001, 0x80000000, 0xfffffffe, 0xffffffff};
  for (uint32_t number = 0; number < 520; ++number) numbers.push_back(number);
  for (int round = 0; round < 8; ++round) {
    const Arguments arguments{any_value(), any_value(), any_value(), any_value(), any_value(), any_value()};
    for (const uint32_t number : numbers) {
      const bool absent = translation.first_absent && number >= *translation.first_absent;
      const uint32_t expected = absent ? errno_verdict(ENOSYS) : evaluate(translation.instructions, number, arguments);
      if (evaluate(shrunk, number, arguments) != expected) RC_FAIL("call " + std::to_string(number));
    }
  }
}

TEST(Shrink, KeepsTheVerdictsOfRandomProfiles) {
  EXPECT_TRUE(rc::check([] {
    const auto translation = translate(any_profile());
    RC_PRE(translation.has_value());  // two rules may contradict each other
    assert_same_verdicts(*translation);
  }));
}

TEST(Shrink, KeepsTheVerdictsOfAnEngineProfile) {
  const Translation translation = must(translate(engine_like_profile()));
  EXPECT_LT(must(shrink(translation)).size() * 4, translation.instructions.size());
  EXPECT_TRUE(rc::check([&] { assert_same_verdicts(translation); }));
}

TEST(Shrink, RefusesAProgramThatItCannotFollow) {
  EXPECT_FALSE(shrink({{BPF_STMT(BPF_RET | BPF_A, 0)}}));
  EXPECT_FALSE(shrink({{BPF_STMT(BPF_JMP | BPF_JA, 1), BPF_STMT(BPF_RET | BPF_K, 0)}}));
  EXPECT_TRUE(shrink({{BPF_STMT(BPF_JMP | BPF_JA, 0), BPF_STMT(BPF_RET | BPF_K, 0)}}));
}

TEST(Compile, StacksOnTheWorkloadFilter) {
  const auto profile = compiled(engine_like_profile());
  const auto parent = [] { return ::syscall(SYS_getppid); };
  EXPECT_EQ(outcome_under({workload_filter()}, parent), 0);
  EXPECT_EQ(outcome_under({workload_filter(), profile}, parent), EPERM);
  EXPECT_EQ(outcome_under({workload_filter(), profile}, [] { return ::personality(0); }), 0);
  EXPECT_EQ(outcome_under({workload_filter(), profile}, [] { return ::personality(ADDR_NO_RANDOMIZE); }), EPERM);
  // The profile allows it, and cannot lift Cordon's refusal.
  const auto set_uid = [] { return ::syscall(SYS_fchmod, -1, 04755); };
  EXPECT_EQ(outcome_under({profile}, set_uid), EBADF);
  EXPECT_EQ(outcome_under({workload_filter(), profile}, set_uid), EPERM);
}

TEST(Compile, SkipsUnknownNamesAndRulesEqualToTheDefault) {
  const auto program = compiled({kDeny, {{{"no_such_call", "socketcall", "", "read"}, kPermit}, {{"write"}, kDeny}}});
  EXPECT_EQ(evaluate(program, SYS_read), SECCOMP_RET_ALLOW);
  EXPECT_EQ(evaluate(program, SYS_write), errno_verdict(EPERM));
}

TEST(Compile, NeedsAllComparisonsUnlessAnArgumentRepeats) {
  const auto program = compiled({kPermit,
                                 {{{"read"}, kDeny, {{0, Operator::kEqual, 1}, {1, Operator::kEqual, 2}}},
                                  {{"write"}, kDeny, {{0, Operator::kEqual, 1}, {0, Operator::kEqual, 2}}}}});
  EXPECT_EQ(evaluate(program, SYS_read, {1, 2}), errno_verdict(EPERM));
  EXPECT_EQ(evaluate(program, SYS_read, {1, 0}), SECCOMP_RET_ALLOW);
  EXPECT_EQ(evaluate(program, SYS_read, {0, 2}), SECCOMP_RET_ALLOW);
  EXPECT_EQ(evaluate(program, SYS_write, {1}), errno_verdict(EPERM));
  EXPECT_EQ(evaluate(program, SYS_write, {2}), errno_verdict(EPERM));
  EXPECT_EQ(evaluate(program, SYS_write, {3}), SECCOMP_RET_ALLOW);
}

TEST(Compile, GivesEachOperatorItsMeaning) {
  const auto matches = [](Operator op) {
    const auto program = compiled({kPermit, {{{"read"}, kDeny, {{2, op, 5, 4}}}}});
    std::string found;
    for (const uint64_t value : {4, 5, 6, 7}) {
      if (evaluate(program, SYS_read, {0, 0, value}) != SECCOMP_RET_ALLOW) found += std::to_string(value);
    }
    return found;
  };
  EXPECT_EQ(matches(Operator::kNotEqual), "467");
  EXPECT_EQ(matches(Operator::kLess), "4");
  EXPECT_EQ(matches(Operator::kLessOrEqual), "45");
  EXPECT_EQ(matches(Operator::kEqual), "5");
  EXPECT_EQ(matches(Operator::kGreaterOrEqual), "567");
  EXPECT_EQ(matches(Operator::kGreater), "67");
  EXPECT_EQ(matches(Operator::kMaskedEqual), "46");
}

TEST(Compile, AnswersCallsNewerThanTheProfileAsAbsent) {
  const auto program = compiled({kDeny, {{{"read"}, kPermit}, {{"mseal"}, kDeny}}});
  EXPECT_EQ(evaluate(program, recent_call("mseal") - 1), errno_verdict(EPERM));
  EXPECT_EQ(evaluate(program, recent_call("mseal")), errno_verdict(EPERM));
  EXPECT_EQ(evaluate(program, recent_call("mseal") + 1), errno_verdict(ENOSYS));
  EXPECT_EQ(evaluate(compiled({kPermit, {{{"read"}, kDeny}}}), recent_call("mseal")), SECCOMP_RET_ALLOW);
  EXPECT_EQ(evaluate(compiled({kDeny}), SYS_write), errno_verdict(EPERM));
}

TEST(Compile, KnowsRecentCallsWhateverLibseccompKnows) {
  for (uint32_t index = 0; index < kRecentCalls.size(); ++index) {
    const std::string name(kRecentCalls[index]);
    const int theirs = seccomp_syscall_resolve_name(name.c_str());
    EXPECT_TRUE(theirs < 0 || theirs == static_cast<int>(kFirstRecentCall + index)) << name;
    EXPECT_EQ(evaluate(compiled({kPermit, {{{name}, kDeny}}}), kFirstRecentCall + index), errno_verdict(EPERM)) << name;
  }
}

TEST(Compile, AnswersForAMissingListener) {
  EXPECT_EQ(evaluate(compiled({kPermit, {{{"read"}, {Kind::kNotify}}}}), SYS_read), errno_verdict(ENOSYS));
}

TEST(Compile, KeepsOnlyTheLogFlag) {
  Profile profile{kPermit, {}, {"SECCOMP_FILTER_FLAG_TSYNC", "SECCOMP_FILTER_FLAG_SPEC_ALLOW"}};
  EXPECT_EQ(must(try_compile(profile)).flags, 0U);
  profile.flags.emplace_back("SECCOMP_FILTER_FLAG_LOG");
  EXPECT_EQ(must(try_compile(profile)).flags, SECCOMP_FILTER_FLAG_LOG);
}

TEST(Compile, NamesTheFieldThatItRefuses) {
  const std::vector<Profile::Comparison> same{{0, Operator::kEqual, 1}};
  EXPECT_THAT(error_of(try_compile({kPermit, {{{"read"}, kDeny, same}, {{"read"}, {Kind::kTrap}, same}}})),
              HasSubstr("linux.seccomp.syscalls[1]"));
  EXPECT_THAT(error_of(try_compile({{Kind::kErrno, 5000}})), HasSubstr("linux.seccomp.defaultErrnoRet"));
  EXPECT_THAT(error_of(try_compile({kPermit, {{std::vector<std::string>(5000, "read"), kDeny}}})),
              HasSubstr("linux.seccomp: it names 5000 calls"));
  EXPECT_THAT(error_of(try_compile({kPermit, {{{"read"}, kDeny, std::vector<Profile::Comparison>(2000)}}})),
              HasSubstr("linux.seccomp: it has 2000 comparisons"));
}

TEST(Compile, StopsLibseccompWhenItTakesTooLong) {
  Profile profile{kPermit};
  for (uint64_t index = 0; index < 170; ++index) {
    Profile::Rule& rule = profile.rules.emplace_back(Profile::Rule{{"read"}, kDeny});
    for (unsigned argument = 0; argument < 6; ++argument) {
      const Operator op = argument % 2 == 0 ? Operator::kLess : Operator::kNotEqual;
      rule.comparisons.push_back({argument, op, index * 0x100000001 + argument});
    }
  }
  EXPECT_THAT(error_of(try_compile(profile)), testing::StartsWith("linux.seccomp: "));
}

TEST(Shrink, RefusesMoreThanTheKernelTakes) {
  const auto chain = [](size_t length) {
    Translation translation{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args))}};
    for (uint32_t value = 0; value < length; ++value) {
      translation.instructions.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1));
      translation.instructions.push_back(BPF_STMT(BPF_RET | BPF_K, errno_verdict(value)));
    }
    translation.instructions.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
    return shrink(translation);
  };
  EXPECT_EQ(evaluate(must(chain(2000)), SYS_read, {1999}), errno_verdict(1999));
  EXPECT_THAT(error_of(chain(2100)), HasSubstr("4096 instructions"));
}

}  // namespace
}  // namespace cordon::seccomp
