"""The state as the front end needs it. widgets/src/core/protocol.ts has the shapes.

Each topic is a dictionary of JSON values, so that one kind of patch serves them all.
"""

from typing import Any

Topic = dict[str, Any]
