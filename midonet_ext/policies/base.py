# SPDX-License-Identifier: Apache-2.0
from oslo_policy import policy


def rule(
    name: str, check: str, description: str, *operations: str
) -> policy.DocumentedRuleDefault:
    """Each operation is a method and a path, such as 'GET /agents'."""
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
