"""Writes `addcc7c.tar.xz`: what a user of that release might have stored, from synthetic writers, with its answers.

It runs only in a checkout of that commit: `PYTHONPATH=CHECKOUT:CHECKOUT/tests python write_archive.py ARCHIVE`.
"""

import json
import os
import shutil
import signal
import sys
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest import mock

import numpy as np
import samples
import torch

from callbacks.history import History
from scribal.recognition.bundle import load_bundle, save_bundle
from scribal.recognition.examiner import Examiner

WRITERS = ("anna", "ben", "cleo", "dev")
SUFFIXES = {"pen": "inkml", "page": "png"}
SMALL_POSM = ["model.window=8"]
BUNDLES = {
    "posm_pretrain": ("pen", SMALL_POSM),
    "posm_writer": ("pen", [*SMALL_POSM, "model.head_width=16", "trainer.max_steps=30", "data.s_test=8"]),
    "pen_embedding": ("pen", ["trainer.max_steps=10"]),
    "sherlock_pretrain": ("page", []),
    "sherlock_finetune": ("page", []),
    "page_embedding": ("page", ["trainer.max_steps=10"]),
}
STOPPED = ("posm_writer", "pen_embedding")


def write_corpora():
    for number, writer in enumerate(WRITERS):
        for sheet in range(5):
            folder = f"known/{writer}/{sheet}" if sheet < 4 else f"questioned/{writer}"
            page = samples.page(number, sheet, lines=3)
            samples.write(f"page/{folder}.png", np.where(page > 190, 255, page // 32 * 32).astype(np.uint8))
            samples.write(f"pen/{folder}.inkml", samples.as_inkml(samples.line(number, sheet)))


def write_bundles(arrays):
    for name, (kind, keys) in BUNDLES.items():
        folder = samples.run(name, f"data.path={kind}/known", "run.root=scratch", *keys)
        trained = load_bundle(folder)
        for weight in trained.model.parameters():  # short mantissas let the archive compress
            weight.data.view(torch.int32).bitwise_and_(-1 << 20)
        save_bundle(Path("bundles", name), trained.model, trained.provenance, trained.trained_on)
        model = load_bundle(f"bundles/{name}").model
        files = [model.read(path) for path in sorted(Path(kind, "questioned").iterdir())]
        documents = [[file] for file in files] + [files[:2]]
        arrays[f"{name} vectors"] = model.embed(documents).astype(np.float16)
        if getattr(model, "labels", None):
            arrays[f"{name} scores"] = model.scores(documents)


def write_galleries(arrays, answers):
    galleries = {"page": ("page", None), "pen": ("pen", None), "model": ("pen", "bundles/posm_writer")}
    for name, (kind, model) in galleries.items():
        examiner = Examiner(f"{name}.gallery", model)
        examiner.enroll(f"{kind}/known")
        answers[name] = examiner.identify(f"{kind}/questioned")
        vectors = [answer["vector"] for answer in examiner.embed(f"{kind}/questioned")]
        arrays[f"{name} gallery vectors"] = np.array(vectors, np.float16)


def write_runs(answers):
    """One finished run and two that were stopped at step 3, under the names that the release gave them."""
    original = History.on_train_batch_end

    def terminate_at_step_3(self, trainer, *arguments):
        original(self, trainer, *arguments)
        if trainer.global_step == 3:
            os.kill(os.getpid(), signal.SIGTERM)

    for name in STOPPED:
        kind, keys = BUNDLES[name]
        keys = [*samples.quick_keys(name), f"data.path={kind}/known", *keys, "trainer.max_steps=6"]
        answers[f"stopped {name}"] = keys
        with mock.patch.object(History, "on_train_batch_end", terminate_at_step_3), suppress(SystemExit):
            samples.run(name, *keys)
    keys = [*samples.quick_keys("posm_writer"), "data.path=pen/known", *BUNDLES["posm_writer"][1]]
    answers["finished posm_writer"] = keys
    finished = samples.run("posm_writer", *keys)
    shutil.rmtree(finished / "figures")
    (finished / "report.html").write_text("Left out of the archive, with the figures, for their size.")


def main(archive):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(WANDB_MODE="disabled", SCRIBAL_CACHE="scratch/cache")
        arrays, answers = {}, {}
        write_corpora()
        write_bundles(arrays)
        write_galleries(arrays, answers)
        write_runs(answers)
        np.savez("answers.npz", **arrays)
        Path("answers.json").write_text(json.dumps(answers, indent=1))
        shutil.rmtree("scratch")
        with tarfile.open(archive, "w:xz", preset=9) as tar:
            for path in sorted(Path().glob("[!.]*")):
                tar.add(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
