# SPDX-License-Identifier: Apache-2.0
"""A short way to define a policy rule."""

from oslo_policy import policy


def rule(
    name: str, check: str, description: str, *operations: str
) -> policy.DocumentedRuleDefault:
    """Return a rule with project scope.

    Each operation is a method and a path, such as ``GET /agents``.
    """
    return policy.DocumentedRuleDefault(
        name=name,
        check_str=check,
        scope_types=['project'],
        description=description,
        operations=[
            {'method': method, 'path': path}
            for method, path in map(str.split, operations)
        ],
    )
