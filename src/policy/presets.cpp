#include "policy/presets.h"

#include <algorithm>

namespace cordon::policy {
namespace {

// No entry may hold credentials: not /etc/gitconfig, pip.conf, npmrc, ~/.cargo/config.toml or ~/.gem/credentials.
constexpr Preset kPresets[] = {
    {.name = "system",
     .summary = "The system's programs and libraries, and the settings that they need",
     .paths = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc/alternatives",
     .public_paths = "/etc/ld.so.cache /etc/ld.so.conf /etc/ld.so.conf.d /etc/ld-musl-*.path /etc/passwd /etc/group "
                     "/etc/nsswitch.conf /etc/localtime /etc/os-release /etc/protocols /etc/services /etc/mime.types "
                     "/etc/inputrc /etc/fonts /etc/ssl/openssl.cnf /etc/crypto-policies /etc/java-*-openjdk "
                     "/etc/maven/m2.conf /etc/maven/logging /usr/local/etc",
     .variables = "PATH HOME USER LOGNAME TERM COLORTERM NO_COLOR TZ LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE "
                  "LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME"},
    {.name = "brew",
     .summary = "Homebrew's packages",
     .paths = "/home/linuxbrew/.linuxbrew/bin /home/linuxbrew/.linuxbrew/sbin /home/linuxbrew/.linuxbrew/lib "
              "/home/linuxbrew/.linuxbrew/include /home/linuxbrew/.linuxbrew/share /home/linuxbrew/.linuxbrew/opt "
              "/home/linuxbrew/.linuxbrew/Cellar $HOMEBREW_PREFIX/bin $HOMEBREW_PREFIX/sbin $HOMEBREW_PREFIX/lib "
              "$HOMEBREW_PREFIX/include $HOMEBREW_PREFIX/share $HOMEBREW_PREFIX/opt $HOMEBREW_PREFIX/Cellar",
     .variables = "PATH HOME HOMEBREW_PREFIX"},
    {.name = "python",
     .summary = "Pythons from pyenv and uv, and the user's packages",
     .paths = "~/.pyenv $PYENV_ROOT ~/.local/share/uv/python ~/.local/lib/python*",
     .variables = "PATH HOME PYENV_ROOT PYENV_VERSION"},
    {.name = "ruby",
     .summary = "Rubies from rbenv, RVM and ruby-install, and installed gems",
     .paths = "~/.rbenv $RBENV_ROOT ~/.rvm/rubies ~/.rvm/gems ~/.rubies /opt/rubies ~/.gem/ruby "
              "~/.local/share/gem/ruby /var/lib/gems",
     .variables = "PATH HOME RBENV_ROOT RBENV_VERSION GEM_HOME GEM_PATH"},
    {.name = "node",
     .summary = "Node.js from nvm, fnm and Volta, and global packages",
     .paths = "~/.nvm/versions $NVM_DIR/versions ~/.local/share/fnm/node-versions $FNM_MULTISHELL_PATH ~/.volta "
              "~/.npm-global/bin ~/.npm-global/lib",
     .variables = "PATH HOME NODE_PATH"},
    {.name = "rust",
     .summary = "Toolchains from rustup, and the crates that Cargo has fetched",
     .paths = "~/.rustup $RUSTUP_HOME ~/.cargo/bin ~/.cargo/registry $CARGO_HOME/bin $CARGO_HOME/registry",
     .variables = "PATH HOME RUSTUP_HOME RUSTUP_TOOLCHAIN CARGO_HOME"},
};

constexpr Preset kNetwork{
    .name = "network",
    .public_paths =
        "/etc/resolv.conf /etc/hosts /etc/host.conf /etc/gai.conf /etc/ssl/certs /etc/ssl/cert.pem "
        "/etc/ca-certificates/extracted /etc/pki/ca-trust /etc/pki/tls/certs /etc/pki/tls/cert.pem"};

}  // namespace

std::span<const Preset> presets() { return kPresets; }

const Preset* find_preset(std::string_view name) {
  const auto* found = std::ranges::find(kPresets, name, &Preset::name);
  return found == std::end(kPresets) ? nullptr : found;
}

std::string preset_names() {
  std::string names;
  for (const Preset& preset : kPresets) names.append(names.empty() ? "" : ", ").append(preset.name);
  return names;
}

const Preset& network_preset() { return kNetwork; }

}  // namespace cordon::policy
