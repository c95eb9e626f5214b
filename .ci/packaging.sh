#!/usr/bin/env bash
# Install minrisk as users would, from a wheel and from a git URL, and run the main job outside the checkout.
# The git URL installs the last commit, and the wheel holds the files as they are now.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset VIRTUAL_ENV PYTHONPATH
# Both installs have the same path, so the second reuses the kernels that the first compiled.
export NUMBA_CACHE_DIR="$work/kernels"
cd "$work"
cp "$checkout"/examples/{loans,new_loans,loss}.csv .

main_job() {
    rm -f loans.model decisions.csv report.html
    env/bin/minrisk fit loans.csv --target outcome --loss loss.csv -o loans.model
    env/bin/minrisk decide loans.model new_loans.csv -o decisions.csv
    env/bin/minrisk evaluate loans.csv --target outcome --loss loss.csv --model naive --report report.html
    env/bin/minrisk export loans.model --dialect sqlite
    head -n 1 decisions.csv | grep -q 'action,risk,p_'
    [ "$(wc -l <decisions.csv)" = "$(wc -l <new_loans.csv)" ]
    grep -q '</html>' report.html
    compgen -G 'env/lib/python*/site-packages/minrisk/py.typed'
}

uv build --quiet --wheel --out-dir dist "$checkout"
uv venv --quiet --python "$(cat "$checkout/.python-version")" env
uv pip install --quiet --python env dist/*.whl
main_job >/dev/null

uv pip uninstall --quiet --python env minrisk
uv pip install --quiet --python env "git+file://$checkout"
main_job >/dev/null

# The newest Python, with the oldest release of each dependency that pyproject.toml allows.
rm -rf env
uv venv --quiet --python 3.15 env
uv pip install --quiet --python env --resolution lowest-direct -r "$checkout/pyproject.toml" --extra dask
uv pip install --quiet --python env --no-deps dist/*.whl
export NUMBA_CACHE_DIR="$work/oldest-kernels"
main_job >/dev/null
env/bin/python "$checkout/.ci/smoke.py"
echo "The wheel and the git URL both install and run, and so do the oldest dependencies on Python 3.15."
