"""Sorts passages into hands, by merging the two groups that are likeliest to be one hand until none are likely."""

from dataclasses import dataclass

import numpy as np

SUBSTANTIAL = 3  # short words; a shorter line may be a scrap of anything
_PAIRS_FOR_HALF_TRUST = 3


@dataclass(frozen=True)
class Prior:
    """What is expected of two passages before they are compared."""

    drift: float  # variance between passages of one hand, which no amount of writing averages away
    odds: float  # logarithm of those that they are in one hand
    neighbours: float  # added to that where they adjoin


# Chosen on one-hand pages of IAM's and ICDAR's validation writers and of `copiste`, and on their lines spliced.
WITHIN_PAGE = Prior(drift=0.18, odds=1, neighbours=2)
LENIENT = Prior(drift=0.5, odds=6, neighbours=4)  # between pages, and for scraps such as headings


def grouped(
    styles: np.ndarray, variances: np.ndarray, between: np.ndarray, adjoining: np.ndarray, prior: Prior = WITHIN_PAGE
) -> np.ndarray:
    """A group's number for each passage, from (n, d) `styles`, their (n,) `variances` and (n, n) bool `adjoining`."""
    precisions, means, adjoining = 1 / variances, styles.copy(), adjoining.copy()
    groups = np.arange(len(styles))
    alive = np.ones(len(styles), bool)

    def odds_with(group: int) -> np.ndarray:
        spreads = 1 / precisions + prior.drift
        odds = np.full(len(styles), -np.inf)
        odds[alive] = same_hand_log_ratio(means[group], spreads[group], means[alive], spreads[alive], between)
        odds[group] = -np.inf
        return odds + prior.odds + prior.neighbours * adjoining[group]

    table = np.array([odds_with(group) for group in range(len(styles))])
    while table.max(initial=0) > 0:
        kept, gone = divmod(int(table.argmax()), len(table))
        means[kept] = np.average(means[[kept, gone]], 0, precisions[[kept, gone]])
        precisions[kept] += precisions[gone]
        adjoining[kept] = adjoining[:, kept] = adjoining[kept] | adjoining[gone]
        groups[groups == gone], alive[gone] = kept, False
        table[gone] = table[:, gone] = -np.inf
        table[kept] = table[:, kept] = odds_with(kept)
    return np.unique(groups, return_inverse=True)[1]


def unevenness(styles: np.ndarray, variances: np.ndarray, neighbours: np.ndarray) -> float:
    """How much more than expected neighbouring lines differ. On a clean, even page, a small change of style tells."""
    first, second = np.nonzero(np.triu(neighbours, 1))
    if not len(first):
        return 1
    ratios = np.square(styles[first] - styles[second]).mean(1) / (variances[first] + variances[second])
    return float(np.clip(np.median(ratios), 0.5, 2) ** (len(first) / (len(first) + _PAIRS_FOR_HALF_TRUST)))


def same_hand_log_ratio(
    style: np.ndarray, variance: float, others: np.ndarray, variances: np.ndarray, between: np.ndarray
) -> np.ndarray:
    """For each of `others`: how much better `style`'s hand predicts it than hands in general do."""
    trust = between / (between + variance)
    given = trust * variance + variances[:, None]
    general = between + variances[:, None]
    return 0.5 * (np.log(general / given) + others**2 / general - (others - trust * style) ** 2 / given).sum(1)
