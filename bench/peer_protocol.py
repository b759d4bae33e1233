"""The Python peers answer in GradBench's protocol, one JSON object a line."""

import json
import sys
from collections.abc import Callable, Container
from typing import Any

type Input = dict[str, Any]
type Evaluate = Callable[[str, str, Input], tuple[object, list[int]]]


def serve(modules: Container[str], evaluate: Evaluate, tool: str = "") -> None:
    """evaluate takes a module, a function and an input, and returns the output and the nanoseconds of each run."""
    for line in sys.stdin:
        message = json.loads(line)
        response = {"id": message["id"]}
        match message["kind"]:
            case "start":
                response["tool"] = tool
            case "define":
                response["success"] = message["module"] in modules
            case "evaluate":
                output, times = evaluate(message["module"], message["function"], message["input"])
                response |= {"success": True, "output": output, "timings": [{"name": "evaluate", "nanoseconds": ns} for ns in times]}
        print(json.dumps(response), flush=True)
