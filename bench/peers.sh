#!/usr/bin/env bash
# Times mnistridge beside NumPy, SciPy and scikit-learn on OpenBLAS.
#
#   bench/peers.sh [--threads N] [--kernel avx2] [--rounds N] [SUITE...]
#
# It needs Go and micromamba, mamba or conda. --help lists the suites.
set -euo pipefail
cd "$(dirname "$0")/.."

work="${XDG_CACHE_HOME:-$HOME/.cache}/mnistridge-peers"
if ! "$work/bin/python" -c 'import numpy, pandas, scipy, sklearn, threadpoolctl' 2>/dev/null; then
  conda=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "peers.sh: install micromamba first" >&2
    exit 1
  }
  "$conda" create -y -q -p "$work" --override-channels -c conda-forge \
    python=3.12 numpy scipy scikit-learn pandas threadpoolctl 'libblas=*=*openblas'
fi
CGO_ENABLED=0 go build -o "$work/bin/mnistridge" ./cmd/mnistridge

# These would hold OpenBLAS to a kernel other than its best.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
PATH="$work/bin:$PATH" exec python bench/peers/compare.py "$@"
