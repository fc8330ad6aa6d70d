"""The fitting half of a run that takes gradient steps."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import torch
from lightning import Trainer, seed_everything

from callbacks.best import BestValidation
from callbacks.figures import PeriodicFigure, Publish
from callbacks.health import Health
from callbacks.history import History
from callbacks.stop_and_save import StopAndSave
from callbacks.tsne import TSNE
from experiments.config import load_config
from experiments.folder import RunFolder
from experiments.inputs import Inputs
from experiments.outcome import Outcome
from experiments.plan import TrainingSetup
from experiments.ranks import end_with_parent, launcher_keys
from experiments.schema import Config
from experiments.tracking import Tracker
from experiments.trainer import build_trainer, check_trainer, describe_devices
from scribal.errors import ScribalError
from scribal.methods.base import Method
from scribal.methods.registry import entry_for
from scribal.reports.figure import Figure, curves_figure

BEST_CHECKPOINT = "best.ckpt"


@dataclass(frozen=True)
class Trained:
    method: Method  # finished, and ready to be exported
    outcome: Outcome  # what training itself measured: `train/steps`, `train/seconds`, curves, notes
    assess: Callable[[Method], Outcome]  # the recipe's own figures of the exported model, beside the shared evaluation


def join_ranks(config: Config) -> tuple[Config, bool]:
    """The config with what torchrun or srun has settled, and whether this process is rank 0. Bad keys are refused."""
    if settled := launcher_keys():
        config = config.changed(trainer=settled | config.trainer)
    end_with_parent(bare := check_trainer(trainer_options(config)))
    return config, bare.is_global_zero


def needs_own_command(config: Config) -> bool:
    """Whether the run has several ranks, which Lightning starts by repeating the command."""
    if check_trainer(trainer_options(config)).world_size == 1:
        return False
    if launcher_keys():
        raise ScribalError(f"Under torchrun or srun, start {config.experiment} as a command of its own first.")
    return True


def move_to_device(method: Method, config: Config) -> None:
    """To rank 0's device, to be evaluated there."""
    if isinstance(method, torch.nn.Module):
        method.to(check_trainer(trainer_options(config)).strategy.root_device)


def train(
    config: Config,
    inputs: Inputs,
    folder: RunFolder,
    tracker: Tracker,
    claim: Callable[[], None],
) -> Trained | None:
    """Every rank runs this, and only rank 0 gets a result. It calls `claim` before it writes to the folder."""
    seed_everything(config.seed, verbose=False)
    cpu_start = time.process_time()
    history = History(show_progress=config.trainer.get("enable_progress_bar", True))
    health = Health()
    saver = StopAndSave(folder.checkpoint, config.run.checkpoint_every, health.check)
    best = BestValidation(folder.path / BEST_CHECKPOINT if config.run.keep_best else None, config.run.patience)

    def publish(figure: Figure, step: int) -> None:
        if not saver.asked_to_stop:  # the signal may have ended W&B's service too
            tracker.publish(figure, step)

    setup = training_setup(config, inputs, publish)
    module = setup.module
    module.finishes_itself = False
    figures = [own for own in setup.callbacks if isinstance(own, PeriodicFigure) and not isinstance(own, TSNE)]
    watchers = [best] if config.run.keep_best or config.run.patience else []
    if watchers and not inputs.corpus.split("val"):
        raise ScribalError("run.keep_best and run.patience go by the val split, which is empty. Give data with one.")
    trainer = build_trainer(trainer_options(config), [history, health, *setup.callbacks, *watchers, saver], folder.path)
    if trainer.is_global_zero:
        claim()
        trainer.loggers = [*trainer.loggers, tracker.logger] if tracker.logger else trainer.loggers
        print(f"Training on {describe_devices(trainer)}.", flush=True)
    resume = folder.checkpoint if folder.checkpoint.exists() else None
    trainer.fit(module, datamodule=setup.data, ckpt_path=resume, weights_only=True)
    if not trainer.is_global_zero:
        return None

    folder.add_to_record(device=describe_devices(trainer))
    outcome = _training_outcome(trainer, history, config.data.batch_size)
    outcome.metrics["resumed_from_step"] = saver.resumed_from_step
    outcome.headlines += [f"{note}." for note in module.notes]
    if best.path and best.best_step:
        module.load_state_dict(trainer.strategy.load_checkpoint(best.path)["state_dict"])
        outcome.metrics["train/best_step"] = best.best_step
        outcome.headlines.append(f"The model is that of step {best.best_step}, which did best on val.")
    module.to(trainer.strategy.root_device).eval()
    module.finish()
    if not saver.resumed_from_step:  # with the preparing and fitting around the steps
        outcome.metrics["train/cpu_seconds"] = time.process_time() - cpu_start

    def assess(exported: Method) -> Outcome:
        assessed = setup.assess(exported)
        assessed.figures += [callback.draw(exported, inputs.corpus) for callback in figures]  # evaluation adds t-SNE
        return assessed

    return Trained(module.model, outcome, assess)


def training_setup(config: Config, inputs: Inputs, publish: Publish) -> TrainingSetup:
    """From the recipe that the registry names."""
    training = entry_for(config.experiment).training
    assert training
    return resolve_name(training.recipe)(config, inputs, publish)


def trainer_options(config: Config) -> dict[str, Any]:
    """The `trainer.*` keys, with the run's length settled: the user's epochs replace the shipped steps."""
    options = dict(config.trainer)
    if options.get("max_epochs") and options.get("max_steps") == load_config(config.experiment).trainer["max_steps"]:
        options["max_steps"] = None
    if config.run.extend_to:
        if config.run.extend_to < (options.get("max_steps") or 0):
            raise ScribalError(
                f"run.extend_to is {config.run.extend_to}, but the run has {options['max_steps']} steps already. "
                "Give the total number of steps."
            )
        options |= {"max_steps": config.run.extend_to, "max_epochs": None}
    return options


def _training_outcome(trainer: Trainer, history: History, batch_size: int) -> Outcome:
    batches = trainer.global_step * trainer.accumulate_grad_batches * trainer.world_size
    metrics = {
        "train/loss": history.curves["train/loss"][-1][1],
        "train/steps": trainer.global_step,
        "train/seconds": history.seconds,
        "train/samples_per_second": batches * batch_size / history.seconds,
    }
    return Outcome(metrics, figures=[curves_figure(history.curves)])
