# SPDX-License-Identifier: Apache-2.0
"""Choose where a resource runs, and record where it is bound."""
