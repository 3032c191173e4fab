#!/bin/sh
# Install what the checks need, and run them. Arguments go to pytest: -m ''
# adds the long tests.
set -eu
cd "$(dirname "$0")/.."

if command -v dpkg-query >/dev/null; then
    missing=$(awk '/platform:dpkg/ {print $1}' bindep.txt | while read -r name; do
        dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null |
            grep -qx installed || printf ' %s' "$name"
    done)
    if [ -n "$missing" ] && [ "$(id -u)" = 0 ]; then
        apt-get update -qq
        # shellcheck disable=SC2086
        DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends $missing
    elif [ -n "$missing" ]; then
        echo "Some tests will skip until you run: apt-get install$missing" >&2
    fi
fi

. tools/venv.sh
install_once tests -e '.[sandbox,identity,dashboard,vpn]' \
    -r test-requirements.txt -r doc/requirements.txt
# That covers the demo, which a test runs.
cp .venv/installed-tests .venv/installed-demo

PATH=$PWD/.venv/bin:$PATH
# The tests start hundreds of Python processes. Spare each the compiling of
# our modules, and eventlet's unused resolver.
unset PYTHONDONTWRITEBYTECODE
export EVENTLET_NO_GREENDNS=yes
# Earlier versions of this script left this file behind.
rm -f .venv/lib/python*/site-packages/fewer_collections.pth

ruff check .
ruff format --check .
mypy
sphinx-build -W -q -b html doc/source doc/build/html
# An idle sandbox is busy too, so a third one would starve two cores.
exec pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder \
    -m 'not long' --durations 25 "$@"
