#include "admission/digest.h"

#include <sodium/crypto_hash_sha256.h>
#include <sodium/utils.h>

#include <algorithm>
#include <array>
#include <set>

#include "admission/per_run.h"
#include "base/path.h"
#include "base/text.h"
#include "harden/destinations.h"
#include "policy/contract.h"

namespace cordon::admission {
namespace {

// Each text carries its length, and each list its count, so no two workloads have one encoding.
class Encoding {
 public:
  Encoding& text(std::string_view text) {
    bytes_.append(std::to_string(text.size())).append(":").append(text);
    return *this;
  }
  Encoding& number(uint64_t number) { return text(std::to_string(number)); }
  Encoding& texts(std::span<const std::string> texts) {
    number(texts.size());
    for (const std::string& each : texts) text(each);
    return *this;
  }
  Encoding& ranges(std::span<const IdRange> ranges) {
    number(ranges.size());
    for (const IdRange& range : ranges) number(range.inside).number(range.outside).number(range.count);
    return *this;
  }
  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

std::vector<std::string> chosen_environment(const spec::Spec& spec) {
  std::vector<std::string> env = sealed_environment(spec);
  std::erase_if(env, [&](std::string_view entry) {
    if (is_engines_hostname(entry, spec)) return true;
    return take_until(entry, '=') == policy::kContractVariable && policy::Contract::parse(entry).has_value();
  });
  std::ranges::sort(env);
  return env;
}

// The container gets Cordon's own, whatever these say.
bool is_replaced(const spec::Mount& mount) {
  const std::string& place = mount.destination;
  if (place == harden::kSharedMemory || harden::is_kernel_stand_in(mount)) return true;
  return !mount.options.bind && (mount.type != "tmpfs" || place == "/dev" || path::within(place, "/sys"));
}

std::string encode_mount(const spec::Mount& mount, bool is_covered) {
  const spec::MountOptions& options = mount.options;
  Encoding out;
  out.text(mount.destination).number(is_covered ? 1 : 0).text(options.bind ? "bind" : mount.type);
  const auto names = lasting_names(options.bind ? std::string_view(mount.source) : "");
  out.number(names.size());
  for (const auto& name : names) out.text(name.value_or(""));  // no real name is empty
  out.number(options.recursive ? 1 : 0).number(options.attributes).number(options.copy_up ? 1 : 0);
  out.number(static_cast<uint64_t>(options.id_map)).ranges(mount.uid_mappings).ranges(mount.gid_mappings);
  out.number(options.settings.size());
  for (const auto& [key, value] : options.settings) out.text(key).text(value);
  return out.take();
}

// Engines shuffle the mounts. Their order counts only where a later one covers an earlier, so that is what is kept.
std::vector<std::string> chosen_mounts(const spec::Spec& spec) {
  std::vector<std::string> encoded;
  std::set<std::string_view> later;
  for (size_t index = spec.mounts.size(); index-- > 0;) {
    const spec::Mount& mount = spec.mounts[index];
    if (is_replaced(mount)) continue;
    std::string_view above = mount.destination;
    while (above.size() > 1 && !later.contains(above)) above = path::parent(above);
    encoded.push_back(encode_mount(mount, later.contains(above)));
    later.insert(mount.destination);
  }
  std::ranges::sort(encoded);
  return encoded;
}

}  // namespace

std::string workload_digest(const spec::Spec& spec) {
  Encoding out;
  out.text("cordon workload 1").texts(spec.process.args).texts(chosen_environment(spec)).text(spec.process.cwd);
  out.texts(chosen_mounts(spec));
  // These hooks are commands too: they run inside the container, under its limits.
  out.number(spec.hooks.start_container.size());
  for (const spec::Hook& hook : spec.hooks.start_container) out.text(hook.path).texts(hook.args).texts(hook.env);

  const std::string bytes = out.take();
  std::array<unsigned char, crypto_hash_sha256_BYTES> hash{};
  crypto_hash_sha256(hash.data(), reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  std::array<char, (2 * crypto_hash_sha256_BYTES) + 1> hex{};
  return std::string(policy::kDigestPrefix) + sodium_bin2hex(hex.data(), hex.size(), hash.data(), hash.size());
}

}  // namespace cordon::admission
