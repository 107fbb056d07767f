#!/usr/bin/env bash
# Installs the missing Debian 12 packages, builds fabricscope, and does one job.
set -euo pipefail
cd "$(dirname "$0")"

usage() {
  cat <<'USAGE'
usage: ./quickstart.sh JOB

  demo      find two injected faults on a simulated 128-endpoint fabric
  live      build the program with its commands for real clusters, and the agent
  arm64     cross-compile the agent for arm64 hosts, and run its tests under emulation
  test      run the unit and end-to-end tests
  lab       probe real kernels' networks: namespaces, and Soft-RoCE in QEMU
  lint      check includes, layout, types and static analysis, and compile file by file
  sanitize  run the unit tests and the fuzzers under ASan and UBSan, and the agent's under TSan
  bench     run the benchmarks; further arguments pick them by name, such as planner
  package   make the .deb packages in build/
USAGE
}

packages_in() { sed 's/#.*//' "$@" | xargs -n 1; }

# Installs the packages that the given lists name and this machine lacks. Of `A|B` either will
# do, and A is installed. No list may hold or pull in a daemon: tools/unpack-package is for those.
install_packages() {
  local choices states missing=() sudo=()
  while IFS='|' read -ra choices; do
    states=$(dpkg-query -W -f ' ${db:Status-Status} ' "${choices[@]}" 2>/dev/null || true)
    [[ $states == *' installed '* ]] || missing+=("${choices[0]}")
  done < <(packages_in "$@")
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# A compiler needs up to 2 GB.
jobs=$(awk -v cores="$(nproc)" '/MemTotal/ {n = int($2 / 2e6); print n < 1 ? 1 : n < cores ? n : cores}' \
  /proc/meminfo)

build() { # PRESET [TARGET...]
  local preset=$1
  shift
  cmake --preset "$preset" --log-level=WARNING -DFABRICSCOPE_WERROR="${FABRICSCOPE_WERROR:-OFF}" >/dev/null
  cmake --build --preset "$preset" --parallel "$jobs" ${1:+--target} "$@" >&2
}

# Debian's Python sees Debian's modules, whichever other one comes first on the PATH.
python=/usr/bin/python3
lists=packaging/requirements

case ${1:-} in
demo)
  # A build that has the live half keeps it.
  if grep -qs '^FABRICSCOPE_LIVE:BOOL=OFF' build/CMakeCache.txt || [[ ! -e build/bin/fabricscope ]]; then
    install_packages $lists/build.txt
    build without-live fabricscope
    echo "This build only simulates. For a real cluster, run ./quickstart.sh live" >&2
  else
    install_packages $lists/{build,live}.txt
    build default fabricscope fabricscope-agent
  fi
  build/bin/fabricscope run scenarios/examples/demo.json -o out/demo
  ;;
live)
  install_packages $lists/{build,live}.txt
  build default fabricscope fabricscope-agent
  ;;
arm64)
  install_packages $lists/{build,live,arm64}.txt
  packages_in $lists/arm64-sysroot.txt | xargs tools/unpack-sysroot build-arm64/sysroot arm64
  build arm64
  ctest --preset arm64 --parallel "$(nproc)"
  install -D build-arm64/bin/fabricscope-agent build/bin/fabricscope-agent-aarch64
  ;;
test)
  install_packages $lists/{build,live,test}.txt
  tools/unpack-package build/unpacked prometheus
  # Debian has no driver for Firefox. Without one, the tests in that browser skip.
  if command -v micromamba >/dev/null && [[ ! -e build/unpacked/geckodriver/bin/geckodriver ]]; then
    micromamba create -y -q -p "$PWD/build/unpacked/geckodriver" -c conda-forge geckodriver >&2
  fi
  build default
  ctest --preset default --parallel "$(nproc)"
  $python -m pytest -q -n "$(nproc)"
  ;;
lab)
  install_packages $lists/{build,live}.txt tests/lab/packages.txt
  build default
  tests/lab/run
  ;;
lint)
  install_packages $lists/{build,live,test,lint}.txt
  tools/lint
  tools/check-files
  ;;
sanitize)
  install_packages $lists/{build,live,test,sanitize}.txt
  for preset in sanitize threads; do
    FABRICSCOPE_WERROR=OFF build $preset
    ctest --preset $preset --parallel "$(nproc)"
  done
  tests/fuzz/run
  ;;
bench)
  install_packages $lists/{build,live,test}.txt
  shift
  build default fabricscope fabricscope-agent benchmarks
  for name in "${@:-*}"; do
    for program in $(compgen -G "build/tests/bin/${name}_bench"); do "$program"; done
    for script in $(compgen -G "tests/bench/${name}_bench.py"); do PYTHONPATH=tests/support $python "$script"; done
  done
  ;;
package)
  install_packages $lists/{build,live}.txt
  build default package
  ;;
-h | --help) usage ;;
*)
  usage >&2
  exit 2
  ;;
esac
