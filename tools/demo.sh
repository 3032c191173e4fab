#!/bin/sh
# Install into .venv and run the demo. Needs Python 3.11 or later, and no root.
set -eu
cd "$(dirname "$0")/.."
. tools/venv.sh

install_once demo -e '.[sandbox]'
exec .venv/bin/midonet-ext-sandbox demo
