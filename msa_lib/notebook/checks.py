"""Holding a run to the book's record. nbval has no tolerance of its own."""

from collections.abc import Mapping

from msa_lib.evaluation.records import Record


def check_against_record(results: Record, record: Record, tolerance: Mapping[str, float]) -> int:
    """Raise if a fit is over `tolerance` outside the range of the recorded seeds on a metric.

    Only fits of the recorded data and settings are compared. Returns how many that was.
    """
    if results["provenance"]["data"] != record["provenance"]["data"]:
        return 0
    compared = 0
    for run in results["runs"]:
        recorded = [other for other in record["runs"] if other["settings"] == run["settings"]]
        compared += bool(recorded)
        for metric in tolerance if recorded else ():
            scores = [other["test"][metric] for other in recorded]
            low, high = min(scores), max(scores)
            if not low - tolerance[metric] <= run["test"][metric] <= high + tolerance[metric]:
                raise AssertionError(
                    f"{run['model']} has {metric} {run['test'][metric]:.1f}, and the record "
                    f"{low:.1f} to {high:.1f}: over {tolerance[metric]} apart."
                )
    return compared
