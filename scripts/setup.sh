#!/usr/bin/env bash
# Installs what is missing, or says what to install: `setup.sh llvm` or `setup.sh ptxas`.
set -euo pipefail
cd "$(dirname "$0")/.."

need() {
  echo "shpix needs $*" >&2
  exit 1
}

apt_install() {
  local sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  command -v apt-get >/dev/null && $sudo apt-get update -qq &&
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
}

llvm() {
  command -v cargo >/dev/null || need "Rust 1.95 or later: see https://rustup.rs"
  [ -z "${LLVM_SYS_221_PREFIX:-}" ] || return 0
  local packages=(llvm-22-dev libpolly-22-dev libzstd-dev zlib1g-dev libxml2-dev libffi-dev g++)
  if command -v dpkg-query >/dev/null; then
    dpkg -s "${packages[@]}" >/dev/null 2>&1 || apt_install "${packages[@]}" ||
      need "LLVM 22: add the repository from https://apt.llvm.org, then run: sudo apt-get install ${packages[*]}"
  elif command -v brew >/dev/null; then
    brew list llvm@22 zstd >/dev/null 2>&1 || brew install llvm@22 zstd
  else
    llvm-config --version 2>/dev/null | grep -q '^22\.' ||
      need "LLVM 22 with its static libraries: install it, and set LLVM_SYS_221_PREFIX to its directory"
  fi
}

ptxas() {
  [ ! -x .tools/bin/ptxas ] || return 0
  python3 -m pip --version >/dev/null 2>&1 || apt_install python3-pip || need "Python 3 with pip, to fetch ptxas"
  python3 -m pip install --quiet --disable-pip-version-check --root-user-action ignore --no-deps \
    --target .tools/nvcc 'nvidia-cuda-nvcc==13.0.*' ||
    need "NVIDIA's ptxas for the tests; it exists only for Linux and Windows"
  mkdir -p .tools/bin
  ln -sf ../nvcc/nvidia/cu13/bin/ptxas .tools/bin/ptxas
}

case "${1:-}" in
  llvm | ptxas) "$1" ;;
  *) need "one argument here: llvm or ptxas" ;;
esac
