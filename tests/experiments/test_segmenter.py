import json
from pathlib import Path

import numpy as np
import pytest
from samples import page, write

from experiments import segmenter
from scribal.corpora.open_sets import open_pages
from scribal.formats.page_xml import TextLine, as_page_xml
from scribal.pages.segmentation.hands import handwriting_on
from scribal.pages.segmentation.line_maps import NETWORK_FILE, WEIGHTS, use_network


@pytest.fixture
def open_sets():
    """Three synthetic writers in each set's own layout. The last has a `test` page."""
    rows = [f"{writer}.png,{writer},{split}" for writer, split in enumerate(("train", "train", "test"))]
    for writer in range(3):
        image = page(writer, lines=5)
        lines = [TextLine(line.polygon, line.baseline) for line in handwriting_on([image]).hands[0].lines]
        for name in ("copiste", "wills", "old-hands"):
            write(f"sets/{name}/{writer}.png", image)
            write(f"sets/{name}/{writer}.xml", as_page_xml("", image.shape[::-1], 0, {0: lines}))
            write(f"sets/{name}/closed.csv", "\n".join(["path,writer,split", *rows]))
        write(f"sets/print-mixed/{writer}.png", image)
        listed = [{"kind": "hand", "polygon": line.polygon.tolist()} for line in lines]
        write(f"sets/print-mixed/{writer}.json", json.dumps(listed))
    write(
        "sets/print-mixed/pages.csv", "path,collection,source\n" + "".join(f"{n}.png,a,{n}/1.jpg\n" for n in range(3))
    )
    return Path("sets")


@pytest.mark.slow
def test_every_shipped_file_is_made_again_without_reading_a_held_out_page(open_sets):
    held_out = [own.path for own in open_pages(open_sets) if own.held_out]
    assert {path.as_posix() for path in held_out} >= {"sets/wills/2.png", "sets/print-mixed/1.png"}
    for path in held_out:
        path.unlink()
    try:
        segmenter.main([str(open_sets), "--steps", "3", "--composed", "4", "--out", "made"])
    finally:
        use_network(WEIGHTS / NETWORK_FILE)
    assert {path.name for path in Path("made").iterdir()} == {path.name for path in WEIGHTS.iterdir()}
    for shipped in WEIGHTS.glob("*.npz"):
        with np.load(shipped) as old, np.load(Path("made", shipped.name)) as new:
            assert {name: own.shape for name, own in new.items()} == {name: own.shape for name, own in old.items()}
            assert all(np.isfinite(own).all() for own in new.values())
