#!/bin/bash
# Makes a Debian tree in OUT/tree, then packs it. Usage: debian.sh OUT tar|disk|kernel|files SUITE[/ARCH] PACKAGE...
# kernel and files run none of the packages' code, so any architecture will do for them.
set -euo pipefail
out=$1 product=$2 suite=${3%/*} packages=${*:4}
architecture=$(dpkg --print-architecture)
[[ $3 != */* ]] || architecture=${3#*/}
tree=$out/tree

bootstrap() {
  local mirror
  # Empty on Ubuntu, where mmdebstrap's own default applies.
  # shellcheck disable=SC2016  # apt's placeholder, not the shell's
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  unshare --mount mmdebstrap --mode=root --variant="$1" --include="$packages" \
    --architectures="$architecture" --skip=check/qemu \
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
  files)
    bootstrap extract
    # The packages' scripts would have merged these into /usr.
    for folder in bin sbin lib; do
      [[ -L $tree/$folder || ! -d $tree/$folder ]] || cp -al --remove-destination "$tree/$folder" "$tree/usr"
      ln -s "usr/$folder" "$out/$folder"
    done
    mv "$tree/usr" "$tree/etc" "$out"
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
