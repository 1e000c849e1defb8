# shellcheck shell=bash
# Sourced by the other tools, from the root of the repository.

# Installs those of the Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. The build needs the equivalents of: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing with apt-get: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Installs what a CPU build needs, and configures build/. Its arguments go to CMake.
set_up() {
  install_packages g++ cmake ninja-build ccache libtrilinos-kokkos-dev libtrilinos-kokkos-kernels-dev libmpich-dev \
    mpich libeigen3-dev librandom123-dev zlib1g-dev libfmt-dev libcli11-dev nlohmann-json3-dev libgtest-dev libbenchmark-dev \
    libtomlplusplus-dev libcsv-dev python3-numpy python3-matplotlib
  local options=()
  if command -v ccache >/dev/null; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  if command -v mpiexec.mpich >/dev/null; then # even if Open MPI is the system's default
    options+=(-DMPI_EXECUTABLE_SUFFIX=.mpich)
  fi
  cmake --preset cpu --log-level=WARNING "${options[@]}" "$@" >/dev/null
}
