#!/bin/bash
# Makes a Debian tree in OUT/tree, then packs it. Usage: debian.sh OUT tar|disk|kernel SUITE PACKAGE...
set -euo pipefail
out=$1 product=$2 suite=$3 packages=${*:4}
tree=$out/tree

bootstrap() {
  local mirror
  # Empty on Ubuntu, where mmdebstrap's own default applies.
  # shellcheck disable=SC2016  # apt's placeholder, not the shell's
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  unshare --mount mmdebstrap --mode=root --variant="$1" --include="$packages" \
    --keyring=/usr/share/keyrings/debian-archive-keyring.gpg --aptopt='Acquire::Check-Valid-Until "false"' \
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
    "$suite" "$tree" ${mirror:+"$mirror"}
}

case $product in
  tar)
    bootstrap apt
    tar -C "$tree" --numeric-owner -cf "$out/root.tar" .
    ;;
  disk)
    bootstrap apt
    mke2fs -q -t ext4 -d "$tree" "$out/root.ext4" 8G
    ;;
  kernel)
    bootstrap extract
    mv "$tree"/boot/vmlinuz-* "$out/vmlinuz"
    mkdir "$out/lib"
    mv "$tree/usr/lib/modules" "$out/lib/modules"
    # depmod unpacks every module, and the guests have next to no hardware.
    find "$out"/lib/modules/*/kernel/{drivers,sound} -type f \
      -regextype egrep ! -regex '.*/(virtio[^/]*|veth|dummy|tun|loop)\.ko\.xz' -delete
    depmod -b "$out" "$(basename "$out"/lib/modules/*)"
    ;;
esac
rm -rf --one-file-system "$tree"
