"""The fitting half of a run that takes gradient steps."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name

import torch
from lightning import seed_everything

from callbacks.figures import PeriodicFigure
from callbacks.health import Health
from callbacks.history import History
from callbacks.stop_and_save import StopAndSave
from experiments.folder import RunFolder
from experiments.inputs import Inputs
from experiments.outcome import Outcome
from experiments.ranks import end_with_parent, launcher_keys
from experiments.schema import Config
from experiments.tracking import Tracker
from experiments.trainer import build_trainer, check_trainer
from scribal.errors import ScribalError
from scribal.methods.base import Method
from scribal.methods.registry import entry_for
from scribal.reports.figure import curves_figure


@dataclass(frozen=True)
class Trained:
    method: Method  # finished, and ready to be exported
    outcome: Outcome  # what training itself measured: `train/steps`, `train/seconds`, curves, notes
    assess: Callable[[Method], Outcome]  # the recipe's own figures of the exported model, beside the shared evaluation


def join_ranks(config: Config) -> tuple[Config, bool]:
    """The config with what torchrun or srun has settled, and whether this process is rank 0. Bad keys are refused."""
    if settled := launcher_keys():
        config = config.changed(trainer=settled | config.trainer)
    end_with_parent(bare := check_trainer(config.trainer))
    return config, bare.is_global_zero


def needs_own_command(config: Config) -> bool:
    """Whether the run has several ranks, which Lightning starts by repeating the command."""
    if check_trainer(config.trainer).world_size == 1:
        return False
    if launcher_keys():
        raise ScribalError(f"Under torchrun or srun, start {config.experiment} as a command of its own first.")
    return True


def move_to_device(method: Method, config: Config) -> None:
    """To rank 0's device, to be evaluated there."""
    if isinstance(method, torch.nn.Module):
        method.to(check_trainer(config.trainer).strategy.root_device)


def train(
    config: Config,
    inputs: Inputs,
    folder: RunFolder,
    tracker: Tracker,
    claim: Callable[[], None],
) -> Trained | None:
    """Every rank runs this, and only rank 0 gets a result. It calls `claim` before it writes to the folder."""
    seed_everything(config.seed, verbose=False)
    training = entry_for(config.experiment).training
    assert training
    plan = resolve_name(training.recipe)(config, inputs, tracker.publish)
    history = History(show_progress=config.trainer.get("enable_progress_bar", True))
    health = Health()
    saver = StopAndSave(folder.checkpoint, config.run.checkpoint_every, health.check)
    options = config.trainer | {"default_root_dir": folder.path}
    trainer = build_trainer(options, [history, health, *plan.callbacks, saver], plan.data.validates)
    if trainer.is_global_zero:
        claim()
        trainer.logger = tracker.logger
    resume = folder.checkpoint if folder.checkpoint.exists() else None
    trainer.fit(plan.objective, datamodule=plan.data, ckpt_path=resume, weights_only=True)
    if not trainer.is_global_zero:
        return None

    plan.objective.to(trainer.strategy.root_device).eval()
    plan.finish()
    batches = trainer.global_step * trainer.accumulate_grad_batches * trainer.world_size
    metrics = {
        "train/loss": history.curves["train/loss"][-1][1],
        "train/steps": trainer.global_step,
        "train/seconds": history.seconds,
        "train/samples_per_second": batches * config.data.batch_size / history.seconds,
        "resumed_from_step": saver.resumed_from_step,
    }

    def assess(exported: Method) -> Outcome:
        outcome = plan.evaluate(exported)
        outcome.figures += [drawer.draw(exported) for drawer in plan.callbacks if isinstance(drawer, PeriodicFigure)]
        return outcome

    outcome = Outcome(metrics, figures=[curves_figure(history.curves)])
    return Trained(plan.objective.model, outcome, assess)
