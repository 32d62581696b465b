// Single words: sizes, times, CPU lists, signals, ids, paths, flags' values and mount options.

#include <linux/mount.h>

#include <algorithm>
#include <csignal>

#include "base/container_id.h"
#include "base/path.h"
#include "base/text.h"
#include "cgroup/systemd.h"
#include "fuzz/targets.h"
#include "json/writer.h"
#include "ops/signals.h"
#include "policy/run_settings.h"
#include "spec/fields.h"
#include "spec/parse.h"

namespace cordon::fuzz {
namespace {

void units(std::string_view word) {
  // Zero often means "no limit", so nothing else may come out as zero.
  const bool is_zero = word.find_first_of("123456789") == std::string_view::npos;
  if (const auto size = Bytes::parse(word); accepted(size)) {
    REQUIRE(size->count <= INT64_MAX && (size->count == 0) == is_zero);
    const auto shown = Bytes::parse(size->text());  // to one decimal place
    REQUIRE(shown && *shown <= *size && size->count - shown->count <= size->count / 10 + 1);
  }
  if (const auto time = Duration::parse(word); accepted(time)) {
    REQUIRE(*time >= Duration{} && (*time == Duration{}) == is_zero);
    REQUIRE(Duration::parse(time->text()) == *time);
  }
}

// A policy file can say all that flags can.
void flags(std::string_view word) {
  policy::RunPolicy policy;
  if (word.starts_with('+') && accepted(policy::set_budget(policy, word))) {
    REQUIRE(policy.memory.has_value() != policy.deadline.has_value());
  }
  if (word.find('\0') != std::string_view::npos) return;  // no argument holds one
  const auto settings = policy::run_settings();
  const policy::Setting& setting = settings[std::hash<std::string_view>()(word) % settings.size()];
  if (!accepted(policy::set_from_text(policy, setting, word))) return;
  REQUIRE(policy::parse_run_policy(policy::write_run_policy(policy), "") == policy);
}

void numbers(std::string_view word) {
  if (const auto cpus = spec::parse_cpu_list(word); accepted(cpus) && !cpus->empty()) {
    REQUIRE(cpus->back() < 8192 && std::ranges::adjacent_find(*cpus, std::greater_equal()) == cpus->end());
  }
  if (const auto signal = ops::parse_signal(word); accepted(signal)) {
    REQUIRE(*signal >= 0 && *signal < NSIG && ops::parse_signal(std::to_string(*signal)) == *signal);
  }
}

void names(std::string_view word) {
  const std::string cleaned = path::clean(word);
  REQUIRE(path::clean(cleaned) == cleaned && (cleaned + "/").find("/../") == std::string::npos);
  REQUIRE(path::join(path::parent(cleaned), path::name(cleaned)) == cleaned);
  require_plain_lines(quote(word));

  const auto id = ContainerId::parse(word);
  if (accepted(id)) REQUIRE(path::name(cleaned) == id->text() && printable(word) == word);
  const auto scope = cgroup::parse_scope(id ? "" : word, id.value_or(*ContainerId::parse("box")), false);
  if (!accepted(scope)) return;
  REQUIRE(path::clean(scope->path) == scope->path && path::name(scope->path) == scope->unit);
  REQUIRE(printable(scope->path) == scope->path && scope->path.find(' ') == std::string::npos);
}

void mount_options(std::string_view line) {
  const auto read = [](const std::vector<std::string_view>& options) {
    return json::read(json::Writer().value(options).take(), json::Mode::kStored, spec::read_mount_options).value();
  };
  std::vector<std::string_view> words = split(line, ' ');
  const spec::MountOptions options = read(words);
  REQUIRE(options.settings.size() + options.loosening.size() <= words.size());
  words.emplace_back("ro");
  REQUIRE(read(words).attributes == (options.attributes | MOUNT_ATTR_RDONLY));
}

}  // namespace

void budgets(std::string_view input) {
  for (Target* part : {units, flags, numbers, names, mount_options}) part(input);
}

}  // namespace cordon::fuzz
