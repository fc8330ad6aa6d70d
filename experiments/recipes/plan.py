"""What a recipe hands over, and the evaluation that all classifiers share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from lightning import Callback

from datamodules.seeded import SeededDataModule
from experiments.schema import Config
from lightning_modules.base import Objective
from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import Note
from scribal.errors import ScribalError
from scribal.evaluation.identification import answer, metrics_of
from scribal.recognition.bundle import Bundle
from scribal.reports.figure import Figure

Publish = Callable[[Figure, int], None]


@dataclass
class Outcome:
    metrics: dict[str, float] = field(default_factory=dict)
    headlines: list[str] = field(default_factory=list)
    predictions: list[tuple[str, str, str, str, float]] | None = None  # of test items
    figures: list[Figure] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    objective: Objective
    data: SeededDataModule
    callbacks: Sequence[Callback]
    evaluate: Callable[[Any], Outcome]  # given the model as users will load it


def classify_held_out(model: Any, corpus: Corpus, config: Config) -> Outcome:
    task, outcome = config.target() or "writer", Outcome()
    outcome.predictions = predictions = []
    for split in sorted(config.evaluation.splits):
        for answers in answer(model, corpus, split, task):
            metrics, rows = metrics_of(answers, corpus, task), answers.rows()
            outcome.metrics |= metrics
            predictions += rows if split == "test" else []
            if answers.level == "document":
                wrong = sum(truth != predicted for _, _, truth, predicted, _ in rows)
                line = (
                    f"{split.capitalize()}: {1 - wrong / len(rows):.2%} right, {wrong} of {len(rows)} documents wrong"
                )
                if task == "writer":
                    line += f", among {len(answers.candidates)} writers."
                else:
                    balanced, baseline = (
                        metrics[f"{split}/document/{n}"] for n in ("balanced_accuracy", "majority_baseline")
                    )
                    line += f"; balanced accuracy {balanced:.2%}, majority baseline {baseline:.2%}."
                outcome.headlines.append(line)
    return outcome


def inherited(wanted: Any, pretrained: Bundle | None, names: Sequence[str]) -> dict[str, Any]:
    """The `model.*` keys that must agree with the pretrained model, which also supplies those left unset."""
    settings = {name: value for name in names if (value := getattr(wanted, name)) is not None}
    if pretrained is None:
        return settings
    for name in names:
        theirs = pretrained.model.settings[name]
        if settings.setdefault(name, theirs) != theirs:
            raise ScribalError(f"model.{name} is {settings[name]}, but the pretrained model's is {theirs}. Use that.")
    return settings
