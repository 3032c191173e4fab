# SPDX-License-Identifier: Apache-2.0
"""Let several Neutron processes share one SQLite file."""

from typing import Any

from oslo_db import exception as db_exc
import sqlalchemy as sa


class RetryWhenLocked(sa.engine.CreateEnginePlugin):
    """Report a locked database as a deadlock, which Neutron retries.

    A transaction that reads and then writes fails at once, whatever the busy
    timeout, if another process has written in between.
    """

    def update_url(self, url: sa.URL) -> sa.URL:
        return url

    def engine_created(self, engine: sa.Engine) -> None:
        sa.event.listen(engine, 'handle_error', _translate)


def _translate(context: Any) -> None:
    if 'database is locked' in str(context.original_exception):
        raise db_exc.DBDeadlock(context.original_exception)
