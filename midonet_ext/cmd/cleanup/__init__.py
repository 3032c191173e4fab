# SPDX-License-Identifier: Apache-2.0
"""List and remove what the package leaves on a node and in the database."""
