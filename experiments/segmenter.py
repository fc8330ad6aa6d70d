"""Trains and fits all that Scribal ships for finding handwriting: `python -m experiments.segmenter OPEN_SETS`."""

import argparse
import sys
import warnings
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from callbacks.history import History
from datamodules.page_scenes import PageSceneDataModule
from experiments.trainer import build_trainer
from lightning_modules.line_finding import LineFinding
from scribal.allocator import keep_freed_memory
from scribal.corpora.open_sets import OpenPage, open_pages
from scribal.errors import ScribalError
from scribal.files import replacing
from scribal.pages.scenes.scene import HAND
from scribal.pages.segmentation.hands import HEIGHT_PER_SIZE, Piece
from scribal.pages.segmentation.line_maps import NETWORK_FILE, WEIGHTS, use_network
from scribal.pages.segmentation.network import LineFinder
from scribal.pages.segmentation.page_ink import page_ink
from scribal.pages.segmentation.shapes import SHAPES_FILE, Whitening, outline_shapes
from scribal.pages.segmentation.styles import STYLES_FILE, StyleModel, line_samples
from scribal.progress import progress


def train_network(data: Path, steps: int, composed: int, seed: int = 0) -> LineFinder:
    torch.manual_seed(seed)
    module = LineFinding()
    trainer = build_trainer({"max_steps": steps, "limit_val_batches": 0}, [History()])
    trainer.fit(module, PageSceneDataModule(data, composed, seed=seed))
    return module.model


def export_network(network: LineFinder, path: Path) -> None:
    """By tracing, whose plain graph OpenCV reads."""
    with replacing(path) as draft, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network.cpu().eval(),
            (torch.zeros(1, 1, 64, 96),),
            draft,
            input_names=["page"],
            output_names=["maps"],
            dynamic_axes={"page": {2: "height", 3: "width"}},
            dynamo=False,
            opset_version=17,
        )


def fit_statistics(pages: list[OpenPage]) -> tuple[StyleModel, Whitening]:
    """From the marked lines of pages in one hand."""
    hands, shapes = [], []
    for page in progress(pages, "Fitting", len(pages)):
        scene = page.scene()
        blocks = page_ink(scene.image, [line.polygon for line in scene.lines if line.zone == HAND]).blocks
        if blocks and len(blocks[0].heights) >= 4:
            block = blocks[0]
            hands.append(line_samples(block))
            size = float(np.median(block.heights)) / block.scale / HEIGHT_PER_SIZE
            shapes.append(outline_shapes(Piece(0, block, block.ink.image), size)[0][::10])
    return StyleModel.fitted(hands), Whitening.fitted(np.concatenate(shapes))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m experiments.segmenter", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds copiste, wills, old-hands and print-mixed")
    parser.add_argument("--out", type=Path, default=Path("runs/segmenter"), help="where the files go (%(default)s)")
    parser.add_argument("--steps", type=int, default=11000, help="of training; 0 keeps the network (%(default)s)")
    parser.add_argument("--composed", type=int, default=1500, help="generated pages (%(default)s)")
    options = parser.parse_args(arguments)
    keep_freed_memory()
    pages = [page for page in open_pages(options.data) if not page.held_out and page.collection != "print-mixed"]
    if options.steps:
        export_network(train_network(options.data, options.steps, options.composed), options.out / NETWORK_FILE)
        use_network(options.out / NETWORK_FILE)
    styles, whitening = fit_statistics(pages)
    for name, arrays in ((STYLES_FILE, asdict(styles)), (SHAPES_FILE, asdict(whitening))):
        with replacing(options.out / name) as draft:
            np.savez(draft, **{key: array.astype(np.float32) for key, array in arrays.items()})
    print(f"Wrote {options.out}. Scribal reads these files from {WEIGHTS}.")


if __name__ == "__main__":
    try:
        main()
    except ScribalError as error:
        sys.exit(str(error))
