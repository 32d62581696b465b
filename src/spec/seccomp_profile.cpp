#include "spec/fields.h"

namespace cordon::spec {
namespace {

using Action = SeccompProfile::Action;
using Comparison = SeccompProfile::Comparison;

constexpr Choice kActions[] = {
    choice("SCMP_ACT_ALLOW", Action::Kind::kAllow),
    choice("SCMP_ACT_ERRNO", Action::Kind::kErrno),
    choice("SCMP_ACT_KILL", Action::Kind::kKillThread),
    choice("SCMP_ACT_KILL_PROCESS", Action::Kind::kKillProcess),
    choice("SCMP_ACT_KILL_THREAD", Action::Kind::kKillThread),
    choice("SCMP_ACT_LOG", Action::Kind::kLog),
    choice("SCMP_ACT_NOTIFY", Action::Kind::kNotify),
    choice("SCMP_ACT_TRACE", Action::Kind::kTrace),
    choice("SCMP_ACT_TRAP", Action::Kind::kTrap),
};

constexpr Choice kOperators[] = {
    choice("SCMP_CMP_NE", Comparison::Operator::kNotEqual),
    choice("SCMP_CMP_LT", Comparison::Operator::kLess),
    choice("SCMP_CMP_LE", Comparison::Operator::kLessOrEqual),
    choice("SCMP_CMP_EQ", Comparison::Operator::kEqual),
    choice("SCMP_CMP_GE", Comparison::Operator::kGreaterOrEqual),
    choice("SCMP_CMP_GT", Comparison::Operator::kGreater),
    choice("SCMP_CMP_MASKED_EQ", Comparison::Operator::kMaskedEqual),
};

constexpr Choice kFlags[] = {
    {"SECCOMP_FILTER_FLAG_TSYNC"},
    {"SECCOMP_FILTER_FLAG_LOG"},
    {"SECCOMP_FILTER_FLAG_SPEC_ALLOW"},
    {"SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV"},
};

constexpr Choice kArchitectures[] = {
    {"SCMP_ARCH_X86"},     {"SCMP_ARCH_X86_64"},   {"SCMP_ARCH_X32"},         {"SCMP_ARCH_ARM"},
    {"SCMP_ARCH_AARCH64"}, {"SCMP_ARCH_MIPS"},     {"SCMP_ARCH_MIPS64"},      {"SCMP_ARCH_MIPS64N32"},
    {"SCMP_ARCH_MIPSEL"},  {"SCMP_ARCH_MIPSEL64"}, {"SCMP_ARCH_MIPSEL64N32"}, {"SCMP_ARCH_PPC"},
    {"SCMP_ARCH_PPC64"},   {"SCMP_ARCH_PPC64LE"},  {"SCMP_ARCH_S390"},        {"SCMP_ARCH_S390X"},
    {"SCMP_ARCH_PARISC"},  {"SCMP_ARCH_PARISC64"}, {"SCMP_ARCH_RISCV64"},     {"SCMP_ARCH_LOONGARCH64"},
    {"SCMP_ARCH_M68K"},    {"SCMP_ARCH_SH"},       {"SCMP_ARCH_SHEB"},
};

Action read_action(json::Value name, json::Value errno_value) {
  Action action{.kind = static_cast<Action::Kind>(choose(name, kActions))};
  errno_value.read(action.value);
  if (errno_value && action.kind != Action::Kind::kErrno && action.kind != Action::Kind::kTrace) {
    errno_value.fail("{} returns no error number; remove this field", name.get<std::string_view>());
  }
  return action;
}

Comparison read_comparison(json::Value value) {
  Comparison comparison{.op = static_cast<Comparison::Operator>(choose(value["op"], kOperators)),
                        .value = value["value"].as<uint64_t>(),
                        .value_two = value["valueTwo"].get<uint64_t>()};
  value["index"].required().read(comparison.index, 0, 5);
  return comparison;
}

SeccompProfile::Rule read_rule(json::Value value) {
  SeccompProfile::Rule rule{.names = value["names"].as<Strings>(),
                            .action = read_action(value["action"], value["errnoRet"]),
                            .comparisons = value["args"].list(read_comparison)};
  if (rule.names.empty()) value["names"].fail("is empty; name a system call");
  return rule;
}

std::string read_flag(json::Value value) {
  choose(value, kFlags);
  return value.as<std::string>();
}

}  // namespace

std::optional<SeccompProfile> read_seccomp(json::Value value, Strings& unapplied) {
  if (value.members().empty()) return std::nullopt;
  SeccompProfile profile{.rules = value["syscalls"].list(read_rule), .flags = value["flags"].list(read_flag)};
  for (const json::Value architecture : value["architectures"].elements()) choose(architecture, kArchitectures);
  note_unapplied<std::string_view>(value["listenerPath"], unapplied);
  note_unapplied<std::string_view>(value["listenerMetadata"], unapplied);
  // This is how Go writes an empty profile.
  if (value["defaultAction"].as<std::string_view>().empty() && profile.rules.empty()) return std::nullopt;
  profile.default_action = read_action(value["defaultAction"], value["defaultErrnoRet"]);
  return profile;
}

}  // namespace cordon::spec
