"""Weights & Biases. Nothing leaves the machine unless `wandb.mode` is `online`.

W&B and Lightning are imported only when they are used: each takes seconds.
"""

import io
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from experiments.config import without_paths
from experiments.outcome import PREDICTION_COLUMNS, Outcome
from experiments.schema import Config
from scribal.errors import ScribalError
from scribal.reports.figure import Figure

if TYPE_CHECKING:
    from lightning.pytorch.loggers import WandbLogger
    from wandb import Run

os.environ["WANDB_ERROR_REPORTING"] = "false"  # read by W&B's helper process, which ignores offline mode
_STEP = "trainer/global_step"


class Tracker:
    """Silent until `start`, which only rank 0 calls."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.run: Run | None = None

    def start(self, folder: Path, run_id: str) -> None:
        options = self.config.wandb
        if options.mode == "disabled":
            return
        import wandb

        offline = options.mode == "offline"
        settings = wandb.Settings(
            console="off",  # the console names files and writers
            host="scribal",
            disable_git=True,
            save_code=False,
            silent=offline,
            x_disable_meta=True,
            x_disable_stats=offline,
            x_disable_machine_info=offline,
        )
        try:
            self.run = wandb.init(
                name=folder.name,
                dir=folder,
                id=None if _in_sweep() else run_id,  # a sweep's agent has chosen the id
                project=options.project,
                entity=options.entity,
                group=options.group or self.config.experiment,
                tags=options.tags,
                mode="offline" if offline else "online",
                resume=None if offline else "allow",
                config=without_paths(asdict(self.config)),
                settings=settings,
            )
        except wandb.Error as error:
            raise ScribalError(f"W&B did not start: {error} Run `wandb login`, or set wandb.mode=offline.") from error
        self.run.define_metric("*", step_metric=_STEP)  # W&B's own step restarts when an offline run resumes

    @cached_property
    def logger(self) -> WandbLogger | None:
        """For Lightning, once tracking has started."""
        from lightning.pytorch.loggers import WandbLogger

        return WandbLogger(experiment=self.run) if self.run else None

    def publish(self, figure: Figure, step: int) -> None:
        if self.run and (self.config.wandb.share_private or not figure.private):
            import wandb

            picture = wandb.Image(Image.open(io.BytesIO(figure.png)), caption=figure.caption)
            self.run.log({f"figures/{figure.name}": picture, _STEP: step})

    def record(self, outcome: Outcome) -> None:
        """The final figures go to the summary and one table. Logged as metrics, each would get a chart of one point."""
        if not self.run:
            return
        import wandb

        step = int(outcome.metrics.get("train/steps", 0))
        for figure in outcome.figures:
            self.publish(figure, step)
        tables = {"results": wandb.Table(["metric", "value"], [list(row) for row in outcome.metrics.items()])}
        if outcome.predictions and self.config.wandb.share_private:
            tables["predictions"] = wandb.Table(list(PREDICTION_COLUMNS), [list(row) for row in outcome.predictions])
        self.run.log({**tables, _STEP: step})
        self.run.summary.update(outcome.metrics)

    def answer_sweep(self, folder: Path, metrics: Mapping[str, float]) -> None:
        """A sweep that asks for a finished run again still needs its figures."""
        if _in_sweep():
            self.start(folder, "")
            self.record(Outcome(dict(metrics)))
            self.finish(succeeded=True)

    def finish(self, succeeded: bool) -> None:
        if not self.run:
            return
        import wandb

        # A signal to the whole process tree ends W&B's helper too, which must not hide why the run stopped.
        with suppress(*(() if succeeded else (Exception,))):
            wandb.finish(exit_code=int(not succeeded))
        with suppress(*(() if succeeded else (Exception,))):
            wandb.teardown()  # waits until the offline file is whole


def _in_sweep() -> bool:
    return bool(os.environ.get("WANDB_SWEEP_ID"))
