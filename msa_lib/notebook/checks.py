"""Holding a run to the book's record. nbval has no tolerance of its own."""

from collections.abc import Mapping

import numpy as np

from msa_lib.evaluation.records import Record


def check_against_record(results: Record, record: Record, tolerance: Mapping[str, float]) -> int:
    """Raise if a fit is further from the recorded mean than `tolerance` allows for a metric.

    Only fits of the recorded data and settings are compared. Returns how many that was.
    """
    if results["provenance"]["data"] != record["provenance"]["data"]:
        return 0
    compared = 0
    for run in results["runs"]:
        recorded = [other for other in record["runs"] if other["settings"] == run["settings"]]
        compared += bool(recorded)
        for metric in tolerance if recorded else ():
            expected = np.mean([other["test"][metric] for other in recorded])
            if abs(run["test"][metric] - expected) > tolerance[metric]:
                raise AssertionError(
                    f"{run['model']} has {metric} {run['test'][metric]:.1f}, and the record "
                    f"{expected:.1f}: over {tolerance[metric]} apart."
                )
    return compared
