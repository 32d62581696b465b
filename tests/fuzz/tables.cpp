// Files of lines: passwd, hosts, mountinfo, a process's status and the output of ps.

#include <algorithm>

#include "base/text.h"
#include "cli/process_table.h"
#include "fuzz/targets.h"
#include "plan/hosts_file.h"
#include "support/temp_folder.h"
#include "survey/image.h"
#include "survey/process_sample.h"
#include "sys/mount_table.h"

namespace cordon::fuzz {
namespace {

void passwd(std::string_view input) {
  for (const uint32_t uid : {0, 1000}) {
    const auto home = survey::find_home_in_passwd(input, uid);
    REQUIRE(!home || (!home->empty() && home->find_first_of({":\n\0", 3}) == std::string::npos));
  }
}

// The first line is the host name. Whatever it is, it adds one line at most, and localhost two.
void hosts(std::string_view input) {
  const std::string_view hostname = take_until(input, '\n');
  const std::string rewritten = plan::with_loopback_hostname(input, hostname);
  REQUIRE(std::ranges::count(rewritten, '\n') <= std::ranges::count(input, '\n') + 4);
  REQUIRE(rewritten.find("localhost") != std::string::npos);
}

void mountinfo(std::string_view input) {
  if (const auto entries = sys::parse_mount_table(input); accepted(entries)) {
    for (const sys::MountEntry& entry : *entries) {
      REQUIRE(sys::unescape_mount_path(entry.escaped_point).size() <= entry.escaped_point.size());
      REQUIRE(!sys::has_option(entry.options, "ro") || entry.options.find("ro") != std::string_view::npos);
    }
  }

  std::string escaped;  // as the kernel writes a path
  for (const unsigned char byte : input) {
    const bool is_special = byte == ' ' || byte == '\t' || byte == '\n' || byte == '\\';
    escaped += is_special ? cordon::format("\\{:03o}", byte) : std::string(1, static_cast<char>(byte));
  }
  const std::string line = cordon::format("2 1 0:3 /{0} /{0} ro - tmpfs /{0} rw\n", escaped);
  const auto entries = sys::parse_mount_table(line);
  REQUIRE(entries && entries->size() == 1 && entries->front().options == "ro" && entries->front().type == "tmpfs");
  REQUIRE(sys::unescape_mount_path(entries->front().escaped_point).substr(1) == input);
}

void process_status(std::string_view input) {
  static const test::TempFolder proc;
  for (const char* file : {"2/status", "2/smaps_rollup"}) proc.write(file, input);
  REQUIRE(survey::sample_processes(proc.fd(), mebibytes(1)));
}

void ps(std::string_view input) {
  constexpr pid_t kPids[] = {1, 20};
  auto kept = cli::keep_rows(input, kPids);
  if (accepted(kept)) require_plain_lines(kept->substr(kept->find('\n')));
}

}  // namespace

void tables(std::string_view input) {
  for (Target* part : {passwd, hosts, mountinfo, process_status, ps}) part(input);
}

}  // namespace cordon::fuzz
