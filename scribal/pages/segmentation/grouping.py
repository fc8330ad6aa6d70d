"""Sorts lines into hands, by merging the two groups that are likeliest to be one hand until none are likely."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Rules:
    """Chosen on one-hand and spliced two-hand pages of validation writers."""

    drift: float = 0.5  # variance between passages of one hand, which no amount of writing averages away
    prior: float = 6.0  # log odds that two passages of a document are in one hand
    neighbours: float = 4.0  # added to those where they adjoin
    least_amount: float = 12.0  # short words, for a hand beside the main one


RULES = Rules()


def grouped(
    styles: np.ndarray,
    variances: np.ndarray,
    between: np.ndarray,
    adjoining: np.ndarray,
    rules: Rules = RULES,
) -> np.ndarray:
    """A group's number for each passage, from (n, d) `styles`, their (n,) `variances` and (n, n) bool `adjoining`."""
    precisions, means, adjoining = 1 / variances, styles.copy(), adjoining.copy()
    groups = np.arange(len(styles))
    alive = np.ones(len(styles), bool)

    def odds_with(group: int) -> np.ndarray:
        spreads = 1 / precisions + rules.drift
        odds = same_hand_log_ratio(means[group], spreads[group], means, spreads, between)
        odds = np.where(alive, odds + rules.prior + rules.neighbours * adjoining[group], -np.inf)
        odds[group] = -np.inf
        return odds

    table = np.array([odds_with(group) for group in groups])
    while table.max(initial=0) > 0:
        kept, gone = divmod(int(table.argmax()), len(table))
        means[kept] = np.average(means[[kept, gone]], 0, precisions[[kept, gone]])
        precisions[kept] += precisions[gone]
        adjoining[kept] = adjoining[:, kept] = adjoining[kept] | adjoining[gone]
        groups[groups == gone], alive[gone] = kept, False
        table[gone] = table[:, gone] = -np.inf
        table[kept] = table[:, kept] = odds_with(kept)
    return np.unique(groups, return_inverse=True)[1]


def same_hand_log_ratio(
    style: np.ndarray, variance: float, others: np.ndarray, variances: np.ndarray, between: np.ndarray
) -> np.ndarray:
    """For each of `others`: how much better `style`'s hand predicts it than hands in general do."""
    trust = between / (between + variance)
    given = trust * variance + variances[:, None]
    general = between + variances[:, None]
    return 0.5 * (np.log(general / given) + others**2 / general - (others - trust * style) ** 2 / given).sum(1)
