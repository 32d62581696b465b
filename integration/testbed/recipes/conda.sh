#!/bin/bash
# Usage: conda.sh OUT SPEC...
set -euo pipefail
micromamba create --yes --quiet --prefix "$1/prefix" --override-channels --channel conda-forge "${@:2}"
