#!/bin/sh
# Install what the checks need, and run them all. Arguments go to pytest.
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
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $missing
    elif [ -n "$missing" ]; then
        echo "Some tests will skip until you run: apt-get install$missing" >&2
    fi
fi

. tools/venv.sh
.venv/bin/pip install --quiet -c constraints.txt tox
exec .venv/bin/tox -e check -- "$@"
