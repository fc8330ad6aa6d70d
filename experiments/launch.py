"""One run, from its config to its report."""

import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from lightning import Trainer, seed_everything

from callbacks.figures import PeriodicFigure
from callbacks.health import Health
from callbacks.history import History
from callbacks.stop_and_save import StopAndSave
from experiments.config import to_yaml
from experiments.folder import RunFolder
from experiments.inputs import Inputs, load_inputs
from experiments.plan import Outcome, Plan
from experiments.pretraining import find_pretraining, matching_pretraining
from experiments.ranks import end_with_parent, launcher_keys
from experiments.recipes import RECIPES
from experiments.results import write_results
from experiments.schema import Config
from experiments.tracking import Tracker
from experiments.trainer import build_trainer, check_trainer
from scribal.allocator import keep_freed_memory
from scribal.errors import ScribalError
from scribal.recognition.bundle import WEIGHTS, load_bundle, save_bundle
from scribal.reports.figure import curves_figure


def execute(config: Config) -> Path:
    """Under DDP every rank runs this. Only rank 0 writes, and it evaluates alone, so each item counts once."""
    if settled := launcher_keys():
        config = replace(config, trainer=settled | config.trainer)
    end_with_parent(bare := check_trainer(config.trainer))
    leads = bare.is_global_zero
    if config.model.pretrained == "auto":
        config = replace(config, model=replace(config.model, pretrained=str(_pretrain_if_needed(config))))
    inputs = load_inputs(config)
    folder = RunFolder(config, inputs)
    if not folder.finished:
        if leads:
            print(f"{config.experiment}, from {config.model.pretrained or 'scratch'}, in {folder.path}", flush=True)
            print("".join(f"note: {note}\n" for note in inputs.corpus.notes), end="", file=sys.stderr)
        _train_and_report(config, inputs, folder)
    elif leads:
        print(f"{folder.path} is already finished.")
    if leads:
        print(*folder.record()["summary"], f"Model: {folder.bundle}", f"Report: {folder.report}", sep="\n", flush=True)
    return folder.path


def execute_among_others(config: Config) -> Path:
    """For callers with several runs. Lightning starts ranks by repeating the command, so DDP needs one for each."""
    if check_trainer(config.trainer).world_size == 1:
        return execute(config)
    if launcher_keys():
        raise ScribalError(f"Under torchrun or srun, start {config.experiment} as a command of its own first.")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "config.yaml")
        path.write_text(to_yaml(config), encoding="utf-8")
        if status := subprocess.call([sys.executable, "-m", "experiments.run", str(path)]):
            raise SystemExit(status)
    return RunFolder(config, load_inputs(config)).path


def _pretrain_if_needed(config: Config) -> Path:
    wanted = matching_pretraining(config)
    return find_pretraining(wanted) or execute_among_others(wanted) / "model"


def _train_and_report(config: Config, inputs: Inputs, folder: RunFolder) -> None:
    keep_freed_memory()
    seed_everything(config.seed, verbose=False)
    tracker = Tracker(config)
    plan = RECIPES[config.recipe](config, inputs, tracker.publish)
    history = History(show_progress=config.trainer.get("enable_progress_bar", True))
    health = Health()
    saver = StopAndSave(folder.checkpoint, config.run.checkpoint_every, health.check)
    options = config.trainer | {"default_root_dir": folder.path}
    trainer = build_trainer(options, [history, health, *plan.callbacks, saver], plan.data.validates)
    with ExitStack() as stack:
        if trainer.is_global_zero:
            stack.enter_context(folder.claimed())
            stack.callback(lambda: tracker.finish(succeeded=folder.finished))
            tracker.start(folder.path, folder.record()["wandb_id"])
            trainer.logger = tracker.logger
        resume = folder.checkpoint if folder.checkpoint.exists() else None
        trainer.fit(plan.objective, datamodule=plan.data, ckpt_path=resume, weights_only=True)
        if trainer.is_global_zero:
            outcome = _export_and_evaluate(config, inputs, folder, plan, trainer)
            batches = trainer.global_step * trainer.accumulate_grad_batches * trainer.world_size
            outcome.figures.append(curves_figure(history.curves))
            outcome.metrics |= {
                "train/loss": history.curves["train/loss"][-1][1],
                "train/steps": trainer.global_step,
                "train/seconds": history.seconds,
                "train/samples_per_second": batches * config.data.batch_size / history.seconds,
                "model_megabytes": (folder.bundle / WEIGHTS).stat().st_size / 1e6,
                "resumed_from_step": saver.resumed_from_step,
            }
            tracker.record(outcome, trainer.global_step)
            write_results(folder, config, inputs, outcome)


def _export_and_evaluate(config: Config, inputs: Inputs, folder: RunFolder, plan: Plan, trainer: Trainer) -> Outcome:
    record = folder.record()
    provenance = {name: record[name] for name in ("identity", "commit", "versions")}
    provenance |= {"steps": trainer.global_step, "synthetic": not config.data.path}
    plan.objective.to(trainer.strategy.root_device).eval()
    plan.finish()
    save_bundle(folder.bundle, plan.objective.model, provenance, inputs.trained_on)
    model = load_bundle(folder.bundle).model.to(trainer.strategy.root_device)
    outcome = plan.evaluate(model)
    outcome.figures += [callback.draw(model) for callback in plan.callbacks if isinstance(callback, PeriodicFigure)]
    return outcome
