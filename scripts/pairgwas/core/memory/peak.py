"""How much memory a process has used."""

import resource
import sys


def peak_mb() -> int:
    """Of this process, plus that of the largest program that it ran."""
    kinds = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    peak = sum(resource.getrusage(kind).ru_maxrss for kind in kinds)
    return peak >> (20 if sys.platform == "darwin" else 10)  # macOS counts bytes, and Linux KB
