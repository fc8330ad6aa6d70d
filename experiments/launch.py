"""One run, from its config to its report."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from experiments.config import to_yaml
from experiments.finding import learnt_from, model_keys
from experiments.first_format import first_format_run
from experiments.folder import RunFolder, read_json
from experiments.identity import code_digest, identity_of, software
from experiments.inputs import Inputs, load_inputs
from experiments.outcome import Outcome
from experiments.pretraining import find_pretraining, matching_pretraining
from experiments.results import recorded_training, training_record, write_results
from experiments.schema import Config
from experiments.scoring import evaluate
from experiments.tracking import Tracker
from scribal.allocator import keep_freed_memory
from scribal.errors import ScribalError
from scribal.methods.base import Method
from scribal.methods.registry import entry_for
from scribal.recognition.bundle import WEIGHTS, load_bundle, save_bundle

# `experiments.training` is imported only where a method takes gradient steps: Lightning takes seconds to load.


def execute(config: Config) -> Path:
    """Under DDP every rank runs this. Only rank 0 writes, and it evaluates alone, so each item counts once."""
    leads = True
    if entry_for(config.experiment).trains:
        from experiments.training import join_ranks

        config, leads = join_ranks(config)
    inputs, folder = locate(_with_pretraining(config))
    if folder.finished:
        if leads:
            _say_finished(folder)
    else:
        if leads:
            print(_opening_line(folder), flush=True)
            print("".join(f"note: {note}\n" for note in inputs.corpus.notes), end="", file=sys.stderr)
        _carry_out(inputs, folder, leads)
    if leads:
        print(*folder.record()["summary"], f"Model: {folder.bundle}", f"Report: {folder.report}", sep="\n", flush=True)
    return folder.path


def execute_among_others(config: Config) -> Path:
    """For callers with several runs. Lightning starts ranks by repeating the command, so DDP needs one for each."""
    if not entry_for(config.experiment).trains:
        return execute(config)
    from experiments.training import needs_own_command

    if not needs_own_command(config):
        return execute(config)
    config = _with_pretraining(config)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "config.yaml")
        path.write_text(to_yaml(config), encoding="utf-8")
        if status := subprocess.call([sys.executable, "-m", "experiments.run", str(path)]):
            raise SystemExit(status)
    return locate(config)[1].path


def locate(config: Config) -> tuple[Inputs, RunFolder]:
    """A run's inputs and its folder, which need not exist yet."""
    if found := first_format_run(config):
        return found
    inputs = load_inputs(config)
    return inputs, RunFolder.of(config, identity_of(config, inputs))


def score_and_report(method: Method, inputs: Inputs, folder: RunFolder, tracker: Tracker, training: Outcome) -> None:
    """`training` is what was measured while the model was made."""
    outcome = evaluate(method, inputs.corpus, folder.config)
    outcome.add(training)
    tracker.record(outcome)
    folder.keep_earlier_results()
    folder.add_to_record(evaluation=folder.evaluation_keys(), training=training_record(training), **software())
    if inputs.pretrained:
        folder.add_to_record(builds_on=inputs.pretrained.provenance.get("identity"))
    write_results(folder, inputs, outcome)


def claim(folder: RunFolder, stack: ExitStack, tracker: Tracker) -> None:
    """Locks the folder and starts tracking, until the stack closes."""
    stack.enter_context(folder.claimed())
    stack.callback(lambda: tracker.finish(succeeded=folder.finished))
    tracker.start(folder.path, folder.record()["wandb_id"])


def on_device(method: Method, config: Config) -> Method:
    """A stored network on the device that `trainer.accelerator` names."""
    if entry_for(method.name).trains:
        from experiments.training import move_to_device

        move_to_device(method, config)
    return method


def _carry_out(inputs: Inputs, folder: RunFolder, leads: bool) -> None:
    keep_freed_memory()
    config, tracker = folder.config, Tracker(folder.config)
    with ExitStack() as stack:
        if not folder.trained:
            make = _train if entry_for(config.experiment).trains else _fit
            if made := make(inputs, folder, tracker, lambda: claim(folder, stack, tracker)):
                score_and_report(made[0], inputs, folder, tracker, made[1])
        elif leads:  # only the evaluation has changed
            claim(folder, stack, tracker)
            method = on_device(load_bundle(folder.bundle).model, config)
            score_and_report(method, inputs, folder, tracker, recorded_training(folder))


def _train(
    inputs: Inputs, folder: RunFolder, tracker: Tracker, claim_folder: Callable[[], None]
) -> tuple[Method, Outcome] | None:
    from experiments.training import train

    seen = replace(inputs, corpus=learnt_from(inputs.corpus, folder.config, inputs.finder))
    if (trained := train(folder.config, seen, folder, tracker, claim_folder)) is None:
        return None
    trained.method.finder = inputs.finder
    exported = on_device(_exported(trained.method, inputs.trained_on, folder, trained.outcome), folder.config)
    trained.outcome.add(trained.assess(exported))
    return exported, trained.outcome


def _fit(inputs: Inputs, folder: RunFolder, _: Tracker, claim_folder: Callable[[], None]) -> tuple[Method, Outcome]:
    claim_folder()
    config, outcome, trained_on = folder.config, Outcome(), frozenset[str]()
    method = entry_for(config.experiment).load()(**model_keys(config))
    if method.needs_fitting:
        if not (training := inputs.corpus.split("train")):
            raise ScribalError(f"{method.name} is fitted on the train split, which is empty. Give data that has one.")
        start, cpu_start = time.perf_counter(), time.process_time()
        method.fit(learnt_from(replace(inputs.corpus, samples=training), config, inputs.finder))
        outcome.metrics["train/seconds"] = time.perf_counter() - start
        outcome.metrics["train/cpu_seconds"] = time.process_time() - cpu_start
        trained_on = inputs.trained_on
    method.finder = inputs.finder  # only now, since the pages that it was fitted on were found already
    return _exported(method, trained_on, folder, outcome), outcome


def _exported(method: Method, trained_on: frozenset[str], folder: RunFolder, outcome: Outcome) -> Method:
    """The method as users will load it."""
    provenance = {"identity": folder.identity, **software(), "synthetic": not folder.config.data.path}
    save_bundle(folder.bundle, method, provenance | {"steps": outcome.metrics.get("train/steps", 0)}, trained_on)
    outcome.metrics["model_megabytes"] = (folder.bundle / WEIGHTS).stat().st_size / 1e6
    return load_bundle(folder.bundle).model


def _with_pretraining(config: Config) -> Config:
    """`model.pretrained=auto` as a bundle's folder, after running the pretraining if need be."""
    if config.pretrained != "auto":
        return config
    wanted = matching_pretraining(config)
    bundle = find_pretraining(wanted) or execute_among_others(wanted) / "model"
    return config.changed(model=replace(config.model, pretrained=str(bundle)))


def _opening_line(folder: RunFolder) -> str:
    config = folder.config
    if folder.trained:
        return f"{config.experiment} in {folder.path} is trained already, and is evaluated anew."
    start = f", from {config.pretrained or 'scratch'}," if entry_for(config.experiment).trains else ""
    return f"{config.experiment}{start} in {folder.path}"


def _say_finished(folder: RunFolder) -> None:
    record = folder.record()
    print(f"{folder.path} is already finished.")
    if record.get("code") != code_digest():
        print(
            f"Its figures come from other code ({record.get('commit') or 'an installed copy'}). "
            f"To score its model with this code, run `python -m experiments.evaluate {folder.path}`."
        )
    Tracker(folder.config).answer_sweep(folder.path, read_json(folder.metrics))
