#!/usr/bin/env bash
# Builds and runs an application against orkcca in each way, outside the checkout.
# Usage: run.sh STATIC_BUILD EIGEN_5_PREFIX. Eigen 3.4 comes from the system.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
static_build=$(realpath "$1")
eigen5=$(realpath "$2")
PATH=$checkout/.venv/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

other_flags="-fsanitize=address"
if grep -q avx2 /proc/cpuinfo; then other_flags+=";-mavx2"; fi

configure_and_build() { # folder, source, options...
  cmake -B "$1" -S "$2" -G Ninja  "${@:3}" >/dev/null
  cmake --build "$1" -- --quiet
}

run_app() { # folder, options...
  configure_and_build "$1" "$checkout/tests/downstream" -DAPP_FLAGS="$other_flags" "${@:2}"
  "$1/app"
}

install_and_move() { # build, prefix
  cmake --install "$1" --prefix "$work/first-place" >/dev/null
  mv first-place "$2"
}

echo "Installed: static, GCC, Eigen 3.4"
install_and_move "$static_build" static
run_app with-static -DCMAKE_PREFIX_PATH="$work/static"

echo "Installed: shared, Clang, Eigen 5; and the core's tests in that form"
clang_and_eigen5=(-DCMAKE_CXX_COMPILER=clang++ -DEigen3_DIR="$eigen5/share/eigen3/cmake")
configure_and_build shared-build "$checkout" "${clang_and_eigen5[@]}" -DBUILD_SHARED_LIBS=ON \
  -DORKCCA_BUILD_TESTS=ON -DORKCCA_WARNINGS_AS_ERRORS=ON \
  -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-O1
ctest --test-dir shared-build --output-on-failure
if [ "$(uname -m)" = x86_64 ]; then
  echo "The same on a processor without AVX"
  for program in fit manual; do qemu-x86_64 -cpu Nehalem "shared-build/tests/cpp/$program" >/dev/null; done
fi
install_and_move shared-build shared
run_app with-shared -DCMAKE_PREFIX_PATH="$work/shared" "${clang_and_eigen5[@]}"

echo "add_subdirectory: static, Clang"
run_app with-subdirectory -DWAY=subdirectory -DCMAKE_CXX_COMPILER=clang++

echo "FetchContent: shared, GCC"
run_app with-fetch -DWAY=fetch -DBUILD_SHARED_LIBS=ON
