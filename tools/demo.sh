#!/bin/sh
# Install into .venv and run the demo. Needs Python 3.11 or later, and no root.
set -eu
cd "$(dirname "$0")/.."
. tools/venv.sh

echo 'Installing Neutron and midonet-ext into .venv (a few minutes, once)...'
.venv/bin/pip install --quiet -c constraints.txt -e '.[sandbox]'
exec .venv/bin/midonet-ext-sandbox demo
