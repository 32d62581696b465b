#include <linux/bpf.h>
#include <sys/syscall.h>

#include <cstddef>
#include <cstring>

#include "cgroup/settings.h"
#include "sys/file.h"
#include "sys/places.h"

namespace cordon::cgroup {
namespace {

constexpr int kAnyMinor = -1;

struct Device {
  int major;
  int minor;
};

// null, zero, full, random, urandom, tty, ptmx and the terminals.
constexpr Device kAllowed[] = {{1, 3}, {1, 5}, {1, 7}, {1, 8}, {1, 9}, {5, 0}, {5, 2}, {136, kAnyMinor}};

Result<> restrict_v1(const Files& files) {
  TRY(files.write("devices.deny", "a"));
  TRY_ASSIGN(const sys::Fd allow, files.open("devices.allow", O_WRONLY));
  for (const auto& [major, minor] : kAllowed) {
    auto written =
        sys::write_all(allow, cordon::format("c {}:{} rwm", major, minor == kAnyMinor ? "*" : std::to_string(minor)));
    if (!failed_with(written, EPERM)) TRY(std::move(written));  // a parent may deny it
  }
  return {};
}

std::vector<bpf_insn> device_program() {
  enum Register : uint8_t { kVerdict, kContext, kType, kMajor, kMinor };
  std::vector<bpf_insn> program;
  const auto add = [&](uint8_t code, Register target, int offset, int32_t value) {
    bpf_insn& instruction =
        program.emplace_back(bpf_insn{.code = code, .off = static_cast<int16_t>(offset), .imm = value});
    instruction.dst_reg = target & 0xf;
    if (BPF_CLASS(code) == BPF_LDX) instruction.src_reg = kContext;
  };
  const auto skip_unless = [&](Register target, int32_t value, int count) {
    add(BPF_JMP | BPF_JNE, target, count, value);
  };
  const auto answer = [&](bool allow) {
    add(BPF_ALU64 | BPF_MOV, kVerdict, 0, allow ? 1 : 0);
    add(BPF_JMP | BPF_EXIT, kVerdict, 0, 0);
  };
  add(BPF_LDX | BPF_MEM | BPF_W, kType, offsetof(bpf_cgroup_dev_ctx, access_type), 0);
  add(BPF_ALU | BPF_AND, kType, 0, 0xffff);
  add(BPF_LDX | BPF_MEM | BPF_W, kMajor, offsetof(bpf_cgroup_dev_ctx, major), 0);
  add(BPF_LDX | BPF_MEM | BPF_W, kMinor, offsetof(bpf_cgroup_dev_ctx, minor), 0);
  add(BPF_JMP | BPF_JEQ, kType, 2, BPF_DEVCG_DEV_CHAR);
  answer(false);
  for (const auto& [major, minor] : kAllowed) {
    skip_unless(kMajor, major, minor == kAnyMinor ? 2 : 3);
    if (minor != kAnyMinor) skip_unless(kMinor, minor, 2);
    answer(true);
  }
  answer(false);
  return program;
}

Result<> restrict_v2(const Files& files) {
  const std::vector<bpf_insn> instructions = device_program();
  bpf_attr load;
  std::memset(&load, 0, sizeof load);
  load.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
  load.insn_cnt = static_cast<uint32_t>(instructions.size());
  load.insns = reinterpret_cast<uintptr_t>(instructions.data());
  load.license = reinterpret_cast<uintptr_t>("MIT");
  TRY_ASSIGN(const sys::Fd program,
             sys::check_fd(::syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof load), "load the program"));
  TRY_ASSIGN(const sys::Fd folder, sys::open(std::string(files.folder_of("devices")), O_RDONLY | O_DIRECTORY));
  bpf_attr attach;
  std::memset(&attach, 0, sizeof attach);
  attach.target_fd = folder.get();
  attach.attach_bpf_fd = program.get();
  attach.attach_type = BPF_CGROUP_DEVICE;
  attach.attach_flags = BPF_F_ALLOW_MULTI;
  return sys::check(::syscall(SYS_bpf, BPF_PROG_ATTACH, &attach, sizeof attach), "attach the program");
}

}  // namespace

Result<> restrict_devices(const Files& files) {
  // Only the host's root may set these rules, and nobody else can make a device.
  TRY_ASSIGN(const bool is_hosts, sys::is_hosts_user_namespace());
  if (!is_hosts) return {};
  return in_context("restrict devices", files.is_v2() ? restrict_v2(files) : restrict_v1(files));
}

}  // namespace cordon::cgroup
