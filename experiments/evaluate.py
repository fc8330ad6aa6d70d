"""usage: python -m experiments.evaluate RUN_OR_BUNDLE [key=value ...]

Scores a stored model on data.path, and changes nothing in it. The results go to run.dir.
The keys are those under data, evaluation, run and wandb, and trainer.accelerator.
Without data.path, a run's folder is scored on its own data.
"""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from experiments.config import flattened, load_config, override_key, read_yaml, without_paths
from experiments.folder import RunFolder
from experiments.identity import code_digest, identity_of
from experiments.inputs import load_inputs
from experiments.launch import claim, on_device, score_and_report
from experiments.outcome import Outcome
from experiments.run import exit_code
from experiments.schema import Config
from experiments.tracking import Tracker
from scribal.allocator import keep_freed_memory
from scribal.corpora.splits import TRAITS
from scribal.errors import ScribalError
from scribal.files import digest
from scribal.recognition.bundle import Bundle, load_bundle

_KEYS = ("data.", "evaluation.", "run.", "wandb.", "trainer.accelerator")


def main(arguments: Sequence[str]) -> None:
    if not arguments or {"-h", "--help"} & set(arguments):
        print(__doc__)
        return
    folder = evaluate_stored(Path(arguments[0]).expanduser(), arguments[1:])
    print(*folder.record()["summary"], f"Report: {folder.report}", sep="\n")


def evaluate_stored(source: Path, overrides: Sequence[str]) -> RunFolder:
    bundle = load_bundle(source)
    config = _config(source, bundle, overrides)
    inputs = load_inputs(config, scored=bundle)
    method = bundle.model
    own_writers = any(sample.content in bundle.trained_on for sample in inputs.corpus.split("train"))
    if not own_writers and config.target() not in TRAITS:  # another corpus may number its writers alike
        method = method.without_labels()

    identity = {key: value for key, value in identity_of(config, inputs).items() if key.startswith("data")}
    identity |= {"experiment": config.experiment, "evaluates": digest(bundle.model.spec, bundle.digest)}
    if config.run.dir and Path(config.run.dir).expanduser().resolve().is_relative_to(source.resolve()):
        raise ScribalError(f"run.dir is inside {source}, which stays as it is. Choose another folder.")
    folder = RunFolder.of(config, identity, prefix=f"evaluate-{config.experiment}")
    if folder.finished and folder.record()["code"] == code_digest():
        print(f"{folder.path} is already finished.")
        return folder
    print("".join(f"note: {note}\n" for note in inputs.corpus.notes), end="", file=sys.stderr)
    keep_freed_memory()
    with ExitStack() as stack:
        claim(folder, stack, tracker := Tracker(config))
        remark = Outcome(headlines=[f"The model is the stored one in {without_paths(str(source))}."])
        score_and_report(on_device(method, config), inputs, folder, tracker, remark)
    return folder


def _config(source: Path, bundle: Bundle, overrides: Sequence[str]) -> Config:
    given = [override_key(text) for text in overrides]
    if fixed := [key for key in given if not key.startswith(_KEYS)]:
        raise ScribalError(f"{fixed[0]} cannot be set here, as the model stays as it is. Use experiments.run to train.")
    trained_with = bundle.provenance.get("identity", {})
    inherited = {"task": trained_with["task"]} if "task" in trained_with else {}
    if "data.path" not in given:
        if not (source / "config.yaml").is_file():
            raise ScribalError(f"{source} is a bundle, which does not say where its data is. Give data.path=FOLDER.")
        keys = dict(flattened(read_yaml(source / "config.yaml")))
        inherited |= {key: value for key, value in keys.items() if key.startswith("data.")}
    return load_config(bundle.model.name, overrides, inherited)


if __name__ == "__main__":
    sys.exit(exit_code(main, sys.argv[1:]))
