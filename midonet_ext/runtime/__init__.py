# SPDX-License-Identifier: Apache-2.0
"""How anything repeats, on servers and on nodes.

Three modules do the work:

``loop``
    The loop. It repeats a function in a thread, whatever that raises.
``runner``
    The error boundary. It isolates and retries calls that may fail or hang,
    such as those into an extension or a driver.
``worker``
    The leased worker. It runs a loop for each of its jobs, on the one server
    that holds a lease in the database.

To add a periodic job to the server, start at ``jobs``. On a node, use
``agent.extension.periodic``.

``timing`` and ``faults`` help a job to pace itself and to log an outage.
``job_status`` and ``handover`` are parts of the worker. ``notifications``
sends oslo notifications from behind the error boundary.
"""
