#!/usr/bin/env bash
# Tries a wheel as a new user would: in a clean environment, outside the checkout.
# Usage: run.sh WHEEL SDIST.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
wheel=$(realpath "$1")
sdist=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

test "$(stat -c %s "$wheel")" -lt 5000000
python3 -m zipfile -l "$wheel" >contents
for file in py.typed _core.pyi LICENSE Eigen-MPL pybind11-BSD; do grep -q "$file" contents; done

# The sdist has all that the wheel was built from.
tar -xf "$sdist"
for part in CMakeLists.txt cmake licenses python src; do
  diff -r -x __pycache__ "$checkout/$part" orkcca-*/"$part"
done

python3 -m venv env
env/bin/pip install --quiet --only-binary :all: "$wheel[plot]"
if ldd env/lib/*/site-packages/orkcca/_core.*.so | grep -E 'blas|lapack|gomp'; then exit 1; fi
env/bin/python "$checkout/examples/demo.py"

if [ "$(uname -m)" = x86_64 ]; then
  # An OpenBLAS that the environment pins to AVX2 kernels cannot run without them: NumPy would crash.
  # tests/downstream/run.sh tries a processor without AVX in any case.
  cpu=Nehalem expected=baseline
  if [ -n "${OPENBLAS_CORETYPE:-}" ]; then cpu=Haswell expected=avx2; fi
  env/bin/python "$checkout/tests/wheel/answers.py" native.npy
  qemu-x86_64 -cpu $cpu env/bin/python "$checkout/tests/wheel/answers.py" old.npy native.npy | tee log
  grep -q "instruction set: $expected" log
fi
