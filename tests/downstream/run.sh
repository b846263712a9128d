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

configure() { # folder, options...
  cmake -B "$1" -S "$checkout/tests/downstream" -G Ninja -DAPP_FLAGS="$other_flags" "${@:2}" >/dev/null
}

run_app() { # folder, options...
  configure "$@"
  cmake --build "$1" -- --quiet
  "$1/app"
}

install_and_move() { # build, prefix
  cmake --install "$1" --prefix "$work/first-place" >/dev/null
  mv first-place "$2"
}

python "$checkout/tests/downstream/save_model.py"

echo "Installed: static, GCC, Eigen 3.4"
install_and_move "$static_build" static
run_app with-static -DCMAKE_PREFIX_PATH="$work/static"

echo "FetchContent: shared, Clang, Eigen 5; and the core's tests in that form"
clang_and_eigen5=(-DCMAKE_CXX_COMPILER=clang++ -DEigen3_DIR="$eigen5/share/eigen3/cmake")
run_app with-fetch -DWAY=fetch "${clang_and_eigen5[@]}" -DBUILD_SHARED_LIBS=ON -DORKCCA_INSTALL=ON \
  -DORKCCA_BUILD_TESTS=ON -DORKCCA_WARNINGS_AS_ERRORS=ON -DCMAKE_CXX_FLAGS=-O1 \
  -DCMAKE_UNITY_BUILD_BATCH_SIZE=80
shared_build=with-fetch/_deps/orkcca-build
ctest --test-dir $shared_build --output-on-failure --no-tests=error
if [ "$(uname -m)" = x86_64 ]; then
  echo "The same on a processor without AVX"
  for program in fit manual; do qemu-x86_64 -cpu Nehalem "$shared_build/tests/cpp/$program" >/dev/null; done
fi

echo "The same, installed"
install_and_move $shared_build shared
run_app with-shared -DCMAKE_PREFIX_PATH="$work/shared" "${clang_and_eigen5[@]}"

# FetchContent has built it through add_subdirectory. Here the defaults must leak nothing.
echo "add_subdirectory"
configure with-subdirectory -DWAY=subdirectory

echo "Without Eigen, CMake says how to get it"
for way in package subdirectory; do
  if configure without-$way -DWAY=$way -DCMAKE_PREFIX_PATH="$work/static" \
    -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON 2>said; then exit 1; fi
  grep -q "apt install libeigen3-dev" said
done
