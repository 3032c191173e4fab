# SPDX-License-Identifier: Apache-2.0
"""How a repeated job's passes go."""

import datetime

from oslo_utils import timeutils

from midonet_ext.common import text


class Progress:
    """When a job last finished a pass, and why its latest one failed."""

    def __init__(self) -> None:
        self.finished_at: datetime.datetime | None = None
        self.error: str | None = None

    def finish_pass(self) -> None:
        self.finished_at, self.error = timeutils.utcnow(), None

    def fail_pass(self, cause: object) -> None:
        self.error = text.one_line(str(cause), 255)
