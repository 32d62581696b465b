#!/bin/bash
# Builds the OCI validation suite from Debian's source package. Usage: oci-suite.sh OUT MIRROR SUITE GO_TREE TAP_SOURCE
# `OUT/validation NAME` is each of its programs, because one link is far cheaper than sixty.
set -euo pipefail
out=$1 mirror=$2 suite=$3 go_tree=$4 tap_source=$5
work=$out/work
package=github.com/opencontainers/runtime-tools
source=$work/src/$package

mkdir -p "$work"/{lists/partial,src/validation,src/github.com/{opencontainers,mndrix/tap-go}}
cd "$work"
echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >sources.list
private_apt() {
  apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$work/lists" \
    -o Dir::Cache="$work" -o Acquire::Check-Valid-Until=false "$@"
}
private_apt update
private_apt source --download-only golang-github-opencontainers-runtime-tools
mkdir "$source"
tar -xf ./*.orig.tar.* -C "$source" --strip-components=1 --no-same-owner
echo "$tap_source" >src/github.com/mndrix/tap-go/tap.go

imports='' entries=''
for folder in "$source"/validation/*; do
  name=${folder##*/}
  [[ $name != util ]] || continue
  sed -i 's/^package main$/package program/; s/^func main()/func Main()/' "$folder"/*.go
  imports+="import the_$name \"$package/validation/$name\"; "
  entries+="\"$name\": the_$name.Main, "
  echo "$name" >>"$out/programs"
done
echo "package main; import \"os\"; $imports func main() { map[string]func(){$entries}[os.Args[1]]() }" >src/validation/main.go

export GO111MODULE=off CGO_ENABLED=0 GOFLAGS='' GOCACHE=$work/go-cache GOPATH=$work:$go_tree/usr/share/gocode
export GOROOT=$go_tree/usr/lib/go
"$GOROOT/bin/go" build -ldflags='-s -w' -o "$out/" validation "$package/cmd/runtimetest"
mv "$source"/rootfs-*.tar.gz "$out"
rm -rf --one-file-system "$work"
