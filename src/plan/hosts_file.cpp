#include "plan/hosts_file.h"

#include <algorithm>

#include "base/format.h"
#include "base/text.h"

namespace cordon::plan {
namespace {

// Views into `line`: the address, then its names.
std::vector<std::string_view> words_of(std::string& line) {
  std::ranges::replace(line, '\t', ' ');
  return split(trim(std::string_view(line).substr(0, line.find('#'))), ' ');
}

bool is_one_word(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char letter) { return letter > ' ' && letter != '#'; });
}

}  // namespace

std::string with_loopback_hostname(std::string_view hosts, std::string_view hostname) {
  std::string rewritten;
  bool has_localhost = false;
  bool has_hostname = !is_one_word(hostname);
  while (!hosts.empty()) {
    std::string_view line = take_until(hosts, '\n');
    std::string spaced(line);
    const std::vector<std::string_view> words = words_of(spaced);
    has_localhost = has_localhost || std::ranges::count(words, "localhost") != 0;
    if (words.size() > 1 && std::find(words.begin() + 1, words.end(), hostname) != words.end()) {
      rewritten += words.front().find(':') == std::string_view::npos ? "127.0.0.1" : "::1";
      line.remove_prefix(words.front().data() + words.front().size() - spaced.data());
      has_hostname = true;
    }
    rewritten.append(line).append("\n");
  }
  if (!has_localhost) rewritten.insert(0, "127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n");
  if (!has_hostname) rewritten += cordon::format("127.0.0.1\t{}\n", hostname);
  return rewritten;
}

}  // namespace cordon::plan
