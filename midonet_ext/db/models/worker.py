# SPDX-License-Identifier: Apache-2.0
"""The leased workers' tables."""

import datetime

from neutron_lib.db import model_base
import sqlalchemy as sa
from sqlalchemy import orm

from midonet_ext.db.models import base


class Lease(model_base.BASEV2):
    """Which server runs a leased worker's jobs, and until when."""

    __tablename__ = 'midonet_leases'

    name: orm.Mapped[str] = orm.mapped_column(base.UUID, primary_key=True)
    holder: orm.Mapped[str] = orm.mapped_column(base.TEXT)
    token: orm.Mapped[str] = orm.mapped_column(base.UUID)
    expires_at: orm.Mapped[datetime.datetime]
    # Galera finds conflicts only between updates that change the row.
    renewals: orm.Mapped[int] = orm.mapped_column(sa.BigInteger)
    # While it equals ``token``, another server may take the lease early.
    offered_token: orm.Mapped[str | None] = orm.mapped_column(base.UUID)


class Job(model_base.BASEV2):
    """When a job of a leased worker last finished a pass."""

    __tablename__ = 'midonet_jobs'

    worker: orm.Mapped[str] = orm.mapped_column(base.UUID, primary_key=True)
    name: orm.Mapped[str] = orm.mapped_column(sa.String(64), primary_key=True)
    created_at: orm.Mapped[datetime.datetime]
    last_pass_at: orm.Mapped[datetime.datetime | None]
    # Seconds without a pass, after which the job counts as stopped.
    longest_silence: orm.Mapped[int]
    # Why the latest pass failed.
    error: orm.Mapped[str | None] = orm.mapped_column(base.TEXT)
