from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist

_Z_SCORE = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class AccuracyEstimate:
    checked_count: int
    right_count: int

    @property
    def accuracy(self) -> float:
        return self.right_count / self.checked_count

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% Wilson score interval. Without a finite population correction, it is conservative."""
        right, total, variance = self.right_count, self.checked_count, _Z_SCORE**2
        center = (right + variance / 2) / (total + variance)
        margin = _Z_SCORE * sqrt(right * (total - right) / total + variance / 4) / (total + variance)
        return (center - margin if right else 0.0), (center + margin if right < total else 1.0)
