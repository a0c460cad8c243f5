# shellcheck shell=bash
# Installs what is missing and builds. The other scripts source this, and call:
#
#   install_tools NEED...   where NEED is build, test, slow (the slow tests), lint or macos
#   configure [CMAKE_OPTION...], or configure_with_tests
#   build
#
# Packages come from apt where it offers LLVM 22, and otherwise from conda-forge, into .tools/conda.
# TENON_PACKAGES=apt|conda|none makes that choice instead; `none` uses what is there.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
tools="$PWD/.tools"

apt_packages() {
  case $1 in
    build)
      echo cmake ninja-build ccache g++ clang-22 lld-22 llvm-22-dev libclang-22-dev \
        libclang-cpp22-dev liblld-22-dev libpolly-22-dev libc++-22-dev libzstd-dev zlib1g-dev \
        libboost-dev libboost-context-dev libcli11-dev libfmt-dev libxxhash-dev nlohmann-json3-dev \
        libspirv-cross-c-shared-dev
      ;;
    test)
      echo abigail-tools doctest-dev gdb libclang-rt-22-dev libvulkan1 locales pkg-config \
        python3-dev python3-venv qemu-user
      ;;
    slow) echo dpkg-dev file ;;
    lint) echo clang-format-22 clang-tidy-22 git shellcheck python3-venv ;;
  esac
}

conda_packages() {
  case $1 in
    build)
      echo cmake ninja ccache clangxx=22 clangdev=22 llvmdev=22 lld=22 libcxx-devel=22 zstd zlib \
        libxml2-devel libboost-devel cli11 fmt xxhash nlohmann_json
      ;;
    test) echo compiler-rt=22 doctest gdb libvulkan-loader pkg-config python ;;
    lint) echo clang-tools=22 git shellcheck python ;;
  esac
}

python_packages() {
  case $1 in
    test)
      echo numpy ml_dtypes 'onnx~=1.21.0' 'nanobind~=3.1' \
        huggingface_hub jinja2 safetensors 'tokenizers~=0.23.0' tqdm
      ;;
    lint) echo numpy 'ruff~=0.17.0' mypy ;;
    macos) echo 'ziglang~=0.17.0' ;;
  esac
}

# Packages that Debian lacks or has too old, as lines of `NAME PACKAGE...`. Each line is a conda-forge
# environment of its own, .tools/NAME, since they need different versions of LLVM.
environments() {
  case $1 in
    build) echo vulkan_sdk libvulkan-headers spirv-headers spirv-tools ;;
    test)
      echo lavapipe mesa-lavapipe=26 vulkan-validation-layers
      echo level_zero level-zero pocl-cpu=7
      echo hip hip-runtime-amd
      ;;
    slow) echo pytorch python=3.12 pytorch-cpu=2.13 torchvision pip ;;
  esac
}

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

# Sets `packages` to what the function named first gives for each need.
list_packages() {
  local lister=$1 need
  shift
  read -ra packages <<<"$(for need; do "$lister" "$need"; done | tr ' ' '\n' | sort -u | tr '\n' ' ')"
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_install() {
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# Returns 1, with the reason in `apt_obstacle`, where apt cannot supply everything.
install_with_apt() {
  local missing=() package
  apt_obstacle="there is no apt"
  has apt-get || return 1
  list_packages apt_packages "$@"
  for package in "${packages[@]}"; do
    # shellcheck disable=SC2016
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  apt_obstacle="there is no sudo to install ${missing[*]} with apt"
  ((EUID == 0)) || has sudo || return 1
  say "Installing with apt: ${missing[*]}"
  as_root apt-get update -qq || say "apt's lists could not all be updated"
  apt_obstacle="apt could not install all of ${missing[*]}"
  apt_install "${missing[@]}"
}

# One test builds for AArch64. Where apt cannot supply its libraries, that test says so and is skipped.
install_cross_libraries() {
  local wanted=(libc6-dev-arm64-cross libstdc++-12-dev-arm64-cross)
  [[ $(uname -m) == x86_64 ]] || return 0
  ! compgen -G '/usr/aarch64-linux-gnu/include/c++/*' >/dev/null || return 0
  ((EUID == 0)) || has sudo || return 0
  apt-get install --simulate "${wanted[@]}" &>/dev/null || return 0
  say "Installing with apt: ${wanted[*]}"
  apt_install "${wanted[@]}" || say "They could not be installed: the AArch64 test will be skipped"
}

# unpack_packages NAME PACKAGE... Unpacks them into .tools/NAME, with what they need and the
# system lacks. Installed, they would give every program on the machine a GPU driver to load.
unpack_packages() {
  local name=$1 prefix="$tools/$1" wanted=() lacking package folder
  shift
  for package; do [[ -d $prefix/usr/share/doc/$package ]] || wanted+=("$package"); done
  ((${#wanted[@]} > 0)) && has apt-get || return 0
  say "Unpacking into .tools/$name: ${wanted[*]}"
  folder=$(mktemp -d)
  mapfile -t lacking < <(apt-get install --simulate --no-install-recommends "${wanted[@]}" |
    awk '$1 == "Inst" { print $2 }')
  if (cd "$folder" && apt-get download -qq -o APT::Sandbox::User=root "${wanted[@]}" "${lacking[@]}"); then
    mkdir -p "$prefix"
    for package in "$folder"/*.deb; do dpkg-deb --extract "$package" "$prefix"; done
  else
    say "apt does not have them: a plugin, or some of its tests, will be left out"
  fi
  rm -r "$folder"
}

# install_environment NAME PACKAGE... Returns 1, with the packages in `missing`, where some are
# missing and nothing here can install them.
install_environment() {
  local name=$1 prefix="$tools/$1" manager action=create package
  shift
  missing=()
  for package; do
    compgen -G "$prefix/conda-meta/${package%=*}-[0-9]*.json" >/dev/null || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  manager=$(type -P micromamba mamba conda | head -n 1) || true
  [[ $manager ]] || return 1
  [[ -d $prefix/conda-meta ]] && action=install
  say "Installing from conda-forge into .tools/$name: ${missing[*]}"
  "$manager" "$action" -y -q -p "$prefix" --override-channels -c conda-forge "$@" >&2 ||
    die "$manager could not install them"
}

# What needs a missing one is left out of the build, or skipped by the tests, and says so.
install_environments() {
  local need environment
  for need; do
    while read -ra environment <&3; do
      install_environment "${environment[@]}" ||
        say "There is no micromamba, mamba or conda to install: ${missing[*]}"
    done 3< <(environments "$need")
  done
}

install_with_conda() {
  local prefix="$tools/conda"
  list_packages conda_packages "$@"
  install_environment conda "${packages[@]}" ||
    die "${apt_obstacle:-apt was not tried}, and there is no micromamba, mamba or conda.
  Install one of those and run this again, or install these yourself (the names are conda-forge's)
  and run it with TENON_PACKAGES=none: ${missing[*]}"
  export PATH="$prefix/bin:$PATH" CMAKE_PREFIX_PATH="$prefix" CC=clang CXX=clang++
  export LDFLAGS="-L$prefix/lib -Wl,-rpath,$prefix/lib"
}

# pip_install NAME PACKAGE... Into the Python of .tools/NAME, which is made if there is none.
pip_install() {
  local name=$1 prefix="$tools/$1" missing=() package
  shift
  for package; do
    grep -qsxF "$package" "$prefix/installed" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "Installing with pip into .tools/$name: ${missing[*]}"
  [[ -x $prefix/bin/pip ]] || python3 -m venv "$prefix"
  "$prefix/bin/python" -m pip install -q --disable-pip-version-check "${missing[@]}"
  printf '%s\n' "${missing[@]}" >>"$prefix/installed"
}

install_python_packages() {
  list_packages python_packages "$@"
  [[ ${packages[*]-} ]] || return 0
  pip_install python "${packages[@]}"
  export PATH="$tools/python/bin:$PATH"
  # The Python package is built for PyTorch's interpreter too, and held against transformers there.
  if [[ " $* " == *" slow "* && -x $tools/pytorch/bin/pip ]]; then
    pip_install pytorch expecttest ml_dtypes 'nanobind~=3.1' 'scikit-build-core~=1.2' \
      'transformers~=5.27'
  fi
}

# The wheel's test imports Triton, which is kept off PyTorch's path so that no other test does. It also
# holds the headers of ROCm 7, which AMD publishes in no archive that this script uses.
unpack_triton() {
  [[ $(uname -s) == Linux && ! -d $tools/triton ]] || return 0
  say "Unpacking Triton into .tools/triton"
  local folder python="$tools/pytorch/bin/python"
  [[ -x $python ]] || python=python3
  folder=$(mktemp -d "$tools/unpacking.XXXXXX")
  if "$python" -m pip download -q --no-deps --only-binary :all: -d "$folder" 'triton~=3.8.0'; then
    (cd "$folder" && cmake -E tar xf ./*.whl && rm -r ./*.whl triton/backends/nvidia/{bin,lib/cupti*})
    mv "$folder" "$tools/triton"
  else
    say "pip does not have it: two tests will be skipped"
    rm -r "$folder"
  fi
}

install_tools() {
  local source=${TENON_PACKAGES:-}
  # A build folder cannot change its toolchain, so a checkout that began on conda-forge stays there.
  if [[ ! $source && -d $tools/conda/conda-meta ]]; then source=conda; fi
  case $source in
    '') install_with_apt "$@" || install_with_conda "$@" ;;
    apt) install_with_apt "$@" || die "$apt_obstacle" ;;
    conda) install_with_conda "$@" ;;
    none) return ;;
    *) die "TENON_PACKAGES is '$source': set it to apt, conda or none" ;;
  esac
  if [[ " $* " == *" test "* && ! -d $tools/conda/conda-meta ]]; then install_cross_libraries; fi
  if [[ " $* " == *" build "* ]]; then unpack_packages intel libze-dev libze1; fi
  if [[ " $* " == *" slow "* ]]; then unpack_packages intel intel-opencl-icd; fi
  if [[ " $* " == *" slow "* ]]; then unpack_packages debian_mesa mesa-vulkan-drivers; fi
  install_environments "$@"
  install_python_packages "$@"
  if [[ " $* " == *" slow "* ]]; then unpack_triton; fi
}

configure() {
  has cmake || die "cmake is missing"
  cmake --preset default --log-level=WARNING "$@" >/dev/null
}

configure_with_tests() {
  configure -DTENON_TESTS=ON "-DPython3_EXECUTABLE=$(type -P python3)"
}

build() {
  say "Building in build/"
  # Ninja's default is two jobs more than there are processors, which only adds memory here.
  cmake --build build --parallel "$(getconf _NPROCESSORS_ONLN)"
}
