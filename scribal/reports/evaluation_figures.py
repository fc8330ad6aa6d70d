"""Pictures of how well held-out items were answered."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.special import ndtri

from scribal.corpora.document import Part
from scribal.evaluation.identification import Answers
from scribal.evaluation.items import Item
from scribal.evaluation.metrics import error_rates
from scribal.reports.figure import Figure, canvas, png
from scribal.reports.pictures import picture

_DET_TICKS = np.array([0.01, 0.1, 1, 5, 20, 50])  # per cent
_CONFUSIONS = 4


def ink_figure(accuracy: Mapping[float, float], kind: str, split: str, documents: int) -> Figure:
    figure, (panel,) = canvas(1, 1, 6, 3.2)
    panel.semilogx(list(accuracy), [100 * value for value in accuracy.values()], "o-", clip_on=False)
    labels = [f"{amount:g}" if amount >= 1 else f"1/{1 / amount:g}" for amount in accuracy]
    panel.set_xticks(list(accuracy), labels)
    panel.minorticks_off()
    panel.set(xlabel="points" if kind == "pen" else "share of the document", ylabel="top-1, %", ylim=(0, 100))
    panel.spines[["top", "right"]].set_visible(False)
    return Figure("ink", f"Accuracy against the amount of ink, on {documents} {split} documents.", png(figure))


def det_figure(answers: Mapping[str, Answers], split: str) -> Figure:
    """`answers` are by level."""
    figure, (panel,) = canvas(1, 1, 4.6, 4.2)
    ticks = ndtri(_DET_TICKS / 100)
    for name, level in answers.items():
        rejected, accepted = ndtri(error_rates(level.scores, level.truth).clip(_DET_TICKS[0] / 100, 1 - 1e-9))
        panel.plot(accepted, rejected, label=f"{name}s")
    panel.plot(ticks, ticks, ":", color="0.6")
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_ticks(ticks, [f"{tick:g}" for tick in _DET_TICKS])
    limits = ticks[0] - 0.1, ticks[-1]
    panel.set(xlabel="false accepts, %", ylabel="false rejects, %", xlim=limits, ylim=limits)
    panel.legend(frameon=False)
    caption = f"DET curves on {split}, with each item and candidate as one trial. They cross the dots at the EER."
    return Figure("det", caption, png(figure))


def confusions_figure(
    answers: Mapping[str, Answers], known_items: Sequence[Item], parts_of: Callable[[Item], Sequence[Part]], split: str
) -> Figure | None:
    """The mistakes with the widest margins at the highest level that has any, one for each writer."""
    mistaken = [name for name, level in answers.items() if not level.right.all()]
    if not mistaken:
        return None
    name, level = mistaken[0], answers[mistaken[0]]
    margins = level.scores.max(1) - level.scores[np.arange(len(level.truth)), level.truth]
    right = level.right
    worst = {level.truth[row]: row for row in np.argsort(margins) if not right[row]}
    rows = sorted(worst.values(), key=lambda row: -margins[row])[:_CONFUSIONS]
    known = {item.writer: item for item in reversed(known_items)}
    shown: list[tuple[str, Item]] = []
    for row in rows:
        truth, predicted = (level.candidates[column] for column in (level.truth[row], level.scores[row].argmax()))
        item = level.items[row]
        shown += [(item.id, item), (f"labelled {truth}", known[truth]), (f"answered {predicted}", known[predicted])]
    figure, panels = canvas(len(rows), 3, 9, 2.2 * len(rows))
    for panel, (title, item) in zip(panels, shown, strict=True):
        image = np.asarray(picture(parts_of(item)))
        panel.imshow(
            image[:, : 1 + int(np.flatnonzero(image.min(0) < 255).max(initial=0))], cmap="gray", vmin=0, vmax=255
        )
        panel.set_title(title[-45:], fontsize=8, parse_math=False)
        panel.set(xticks=[], yticks=[])
    caption = f"The worst mistakes among {split} {name}s, each beside a known document of both writers."
    return Figure("confusions", caption, png(figure), private=True)
