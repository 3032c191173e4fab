# SPDX-License-Identifier: Apache-2.0
"""The Alembic migrations, and their helpers."""
