"""What passes to and from the node: one JSON array a line. It imports no ROS.

To it:    ["sensor", name, quantity, settings, falls_with_gas]    ["base", settings, dry_run]
          ["drive", v, w]    ["finding", status, estimate]
From it:  first the reason why it cannot start, or an empty line. Then empty lines to show that it is alive,
          [name, reading's type, its fields but the time], [name, "rejected", why] and [name, "trouble", why].
"""

import json
import re

SCHEME = "ros2://"
_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,63}"
_PATH = rf"{_NAME}(/{_NAME}){{0,9}}"
MAX_NAME = 200


def line(*fields: object) -> bytes:
    return json.dumps(fields, separators=(",", ":")).encode() + b"\n"


def check_topic(topic: str) -> str:
    if not re.fullmatch(f"/?{_PATH}", topic) or len(topic) > MAX_NAME:
        raise ValueError("should be a topic's name, such as /gas/reading")
    return topic


def check_node(port: str) -> str:
    if not re.fullmatch(SCHEME + _PATH, port) or len(port) > MAX_NAME:
        raise ValueError(f"should be {SCHEME}NODE or {SCHEME}NAMESPACE/NODE, the name that upwind takes")
    return port
