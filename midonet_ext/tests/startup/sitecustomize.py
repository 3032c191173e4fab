# SPDX-License-Identifier: Apache-2.0
"""Collect garbage less often, which shortens the import of Neutron.

Python runs this file as it starts, if the folder is on PYTHONPATH.
"""

import gc

gc.set_threshold(50_000)
