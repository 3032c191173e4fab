# shellcheck shell=sh
# Sourced from the project's root: make sure that .venv exists.

# pbr takes the version from git, which a source archive lacks.
[ -e .git ] || export PBR_VERSION="${PBR_VERSION:-0.0.0}"

if [ ! -x .venv/bin/pip ]; then
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
        echo 'midonet-ext needs Python 3.11 or later as python3.' >&2
        exit 1
    }
    python3 -m venv .venv
fi
