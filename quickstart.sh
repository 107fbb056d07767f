#!/usr/bin/env bash
# Installs the missing Debian 12 packages, builds fabricscope, and does one job.
set -euo pipefail
cd "$(dirname "$0")"

usage() {
  cat <<'USAGE'
usage: ./quickstart.sh JOB

  demo      find two injected faults on a simulated 128-endpoint fabric
  test      run the unit and end-to-end tests
  lab       probe real kernels' networks: namespaces, and Soft-RoCE in QEMU
  lint      check includes, layout, types and static analysis
  sanitize  run the unit tests and the fuzzers under ASan and UBSan
  bench     run the benchmarks; further arguments pick them by name, such as planner
  package   make the .deb packages in build/
USAGE
}

# Installs the packages that the given lists name and this machine lacks.
install_packages() {
  local package missing=() sudo=()
  while read -r package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done < <(sed 's/#.*//' "$@" | xargs -n 1)
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Builds the given targets with the default preset. A compiler needs up to 2 GB.
build() {
  local jobs
  jobs=$(awk -v cores="$(nproc)" '/MemTotal/ {n = int($2 / 2e6); print n < 1 ? 1 : n < cores ? n : cores}' \
    /proc/meminfo)
  cmake --preset default --log-level=WARNING -DFABRICSCOPE_WERROR="${FABRICSCOPE_WERROR:-OFF}" >/dev/null
  cmake --build build --parallel "$jobs" --target "$@" >&2
}

# Debian's Python sees Debian's modules, whichever other one comes first on the PATH.
python=/usr/bin/python3
lists=packaging/requirements

case ${1:-} in
demo)
  install_packages $lists/build.txt
  build fabricscope fabricscope-agent
  build/bin/fabricscope run scenarios/examples/demo.json -o out/demo
  ;;
test)
  install_packages $lists/{build,test}.txt
  build all
  ctest --preset default --parallel "$(nproc)"
  $python -m pytest -q -n "$(nproc)"
  ;;
lab)
  install_packages $lists/build.txt tests/lab/packages.txt
  build all
  tests/lab/run
  ;;
lint)
  install_packages $lists/{build,test,lint}.txt
  tools/lint
  ;;
sanitize)
  install_packages $lists/{build,test,sanitize}.txt
  cmake --preset sanitize
  cmake --build --preset sanitize --parallel "$(nproc)"
  ctest --preset sanitize --parallel "$(nproc)"
  tests/fuzz/run
  ;;
bench)
  install_packages $lists/{build,test}.txt
  shift
  build fabricscope benchmarks
  for name in "${@:-*}"; do
    for program in $(compgen -G "build/tests/bin/${name}_bench"); do "$program"; done
    for script in $(compgen -G "tests/bench/${name}_bench.py"); do PYTHONPATH=tests/support $python "$script"; done
  done
  ;;
package)
  install_packages $lists/build.txt
  build package
  ;;
-h | --help) usage ;;
*)
  usage >&2
  exit 2
  ;;
esac
