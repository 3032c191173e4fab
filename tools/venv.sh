# shellcheck shell=sh
# Sourced from the project's root.

# pbr takes the version from git, which a source archive lacks.
[ -e .git ] || export PBR_VERSION="${PBR_VERSION:-0.0.0}"

# Usage: install_once NAME PIP_ARGUMENT...
install_once() {
    stamp=.venv/installed-$1
    shift
    wanted=$(cat setup.cfg ./*requirements.txt constraints.txt | cksum)
    [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return

    if [ ! -x .venv/bin/pip ]; then
        python=${PYTHON:-python3}
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
            echo "$python is not Python 3.11 or later; set PYTHON." >&2
            exit 1
        }
        "$python" -m venv .venv
    fi
    echo 'Installing Neutron and midonet-ext into .venv (once)...'
    # uv takes a third of the time, but does not read pip's mirror settings.
    set -- install --quiet -c constraints.txt "$@"
    if .venv/bin/pip install --quiet uv &&
        .venv/bin/uv pip "$@" --python .venv --compile-bytecode; then :; else
        .venv/bin/pip "$@"
    fi
    echo "$wanted" >"$stamp"
}
