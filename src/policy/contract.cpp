#include "policy/contract.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "json/reader.h"
#include "policy/version.h"

namespace cordon::policy {

Result<Contract> Contract::parse(std::string_view text) {
  std::string_view rest = trim(text);
  const auto grant = parse_name(take_until(rest, ':'));
  const auto revision = parse_integer<uint64_t>(take_until(rest, ':'));
  const auto epoch = parse_integer<uint64_t>(rest);
  if (grant && revision && epoch) return Contract{*grant, *revision, *epoch};
  return fail("{} is not a contract; write GRANT:REVISION:EPOCH, as `cordon policy show` prints it", quote(text));
}

Result<Contract> Contract::parse_file(std::string_view text) {
  return json::read(text, json::Mode::kStrict, [](json::Value root) {
    check_version(root);
    return Contract{root["grant"].take(parse_name(root["grant"].as<std::string_view>())),
                    root["revision"].as<uint64_t>(), root["epoch"].as<uint64_t>()};
  });
}

std::string Contract::text() const { return cordon::format("{}:{}:{}", grant, revision, epoch); }

Result<std::string> parse_name(std::string_view text) {
  constexpr size_t kLongest = 64;
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
  if (!text.empty() && text.size() <= kLongest && std::ranges::all_of(text, is_plain)) return std::string(text);
  return fail("{} is not a name; use 1 to {} letters, digits, dots, dashes and underscores", quote(text), kLongest);
}

bool is_hex(std::string_view text, size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_digest(std::string_view text) {
  return text.starts_with(kDigestPrefix) && is_hex(text.substr(kDigestPrefix.size()), 64);
}

}  // namespace cordon::policy
