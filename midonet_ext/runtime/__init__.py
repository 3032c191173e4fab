# SPDX-License-Identifier: Apache-2.0
"""How anything repeats: the loop, the error boundary, the leased worker."""
