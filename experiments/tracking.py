"""Weights & Biases. Nothing leaves the machine unless `wandb.mode` is `online`."""

import io
import os
from dataclasses import asdict
from pathlib import Path

os.environ["WANDB_ERROR_REPORTING"] = "false"  # read by W&B's helper process, which ignores offline mode

import wandb
from lightning.pytorch.loggers import WandbLogger
from PIL import Image

from experiments.plan import Outcome
from experiments.schema import Config
from scribal.errors import ScribalError
from scribal.reports.figure import Figure

PREDICTION_COLUMNS = ("level", "id", "writer", "predicted", "score")


class Tracker:
    """Silent until `start`, which only rank 0 calls."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.logger: WandbLogger | None = None

    def start(self, folder: Path, run_id: str) -> None:
        options = self.config.wandb
        if options.mode == "disabled":
            return
        offline = options.mode == "offline"
        settings = wandb.Settings(
            console="off",  # the console names files and writers
            disable_git=True, save_code=False, silent=offline, x_disable_meta=True,
            x_disable_stats=offline, x_disable_machine_info=offline,
        )  # fmt: skip
        try:
            run = wandb.init(
                name=folder.name, dir=folder, id=run_id, project=options.project, entity=options.entity,
                mode="offline" if offline else "online", resume=None if offline else "allow",
                config=asdict(self.config), settings=settings,
            )  # fmt: skip
        except wandb.Error as error:
            raise ScribalError(f"W&B did not start: {error} Run `wandb login`, or set wandb.mode=offline.") from error
        run.define_metric("*", step_metric="trainer/global_step")  # W&B's own step restarts when an offline run resumes
        self.logger = WandbLogger(experiment=run)

    def publish(self, figure: Figure, step: int) -> None:
        if self.logger and (self.config.wandb.share_private or not figure.private):
            picture = Image.open(io.BytesIO(figure.png))
            self.logger.log_image(f"figures/{figure.name}", [picture], step, caption=[figure.caption])

    def record(self, outcome: Outcome, step: int) -> None:
        if not self.logger:
            return
        self.logger.log_metrics(outcome.metrics, step)
        for figure in outcome.figures:
            self.publish(figure, step)
        if outcome.predictions and self.config.wandb.share_private:
            self.logger.log_table(
                "predictions", list(PREDICTION_COLUMNS), [list(r) for r in outcome.predictions], step=step
            )

    def finish(self, succeeded: bool) -> None:
        if self.logger:
            wandb.finish(exit_code=int(not succeeded))
            wandb.teardown()  # waits until the offline file is whole
