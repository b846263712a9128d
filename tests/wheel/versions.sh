#!/usr/bin/env bash
# Installs the last commit from git with the oldest versions that we declare, then with the newest,
# and runs the Python tests in each. Needs micromamba, for the Pythons.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

try() { # name, Python, pins...
  micromamba create -q -y -p "$work/$1" -c conda-forge "$2" pip
  "$1/bin/python" -m pip install --quiet "orkcca[plot,progress,dask] @ git+file://$checkout" \
    pytest hypothesis mpmath pandas polars pyarrow xarray "${@:3}"
  "$1/bin/python" --version
  "$1/bin/python" -m pip list 2>/dev/null | grep -E '^(numpy|scipy|scikit-learn) '
  "$1/bin/python" "$checkout/examples/demo.py"
  "$1/bin/python" -m pytest -q -p no:cacheprovider -W default "$checkout/tests/python"
}

try oldest python=3.10 numpy==1.24.0 scipy==1.10.0 scikit-learn==1.6.0 threadpoolctl==3.5.0 \
  narwhals==2.0.1 "pyarrow<18" "polars<2"
try newest python
