from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from samples import page

from scribal.corpora.corpus import Corpus
from scribal.corpora.corruption import damaged, forged
from scribal.corpora.fha import cropped, spliced
from scribal.corpora.manifest import Sample, grouped
from scribal.errors import ScribalError
from scribal.pages.layout import text_lines


@pytest.fixture(scope="module")
def corpus():
    """The ink of each split has a grey level of its own, which gives away any mixing."""
    pages = {}
    for writer in range(4):
        for sheet in range(4):
            sample = Sample(
                f"{writer}-{sheet}", str(writer), split="train" if sheet < 3 else "test", content=f"{writer}{sheet}"
            )
            pages[sample] = np.where(page(writer, sheet, lines=3) < 140, 10 if sheet < 3 else 20, 240).astype(np.uint8)
    return Corpus(Path(), list(pages), read=pages.__getitem__)


def test_splicing_keeps_each_sheet_on_its_side(corpus):
    made = spliced(corpus, pages=2, lines=5, seed=0)
    assert len(made.samples) == 4 * 2 * 2
    for sample in made.samples:
        image = made.read(sample)
        assert image.min() == image[image < 240].max() == {"train": 10, "test": 20}[sample.split]
        assert len(text_lines(image)) == {"train": 5, "test": 3}[sample.split]


def test_cropping_keeps_the_first_lines(corpus):
    made = cropped(corpus, lines=2)
    assert {len(text_lines(made.read(sample))) for sample in made.samples} == {2}


def test_damage_is_seeded_and_can_spare_the_training_pages(corpus):
    first, again, other = (damaged(corpus, 0.5, seed, ["test"]) for seed in (0, 0, 1))
    assert first.split("train") == corpus.split("train")
    images = [made.read(made.split("test")[0]) for made in (first, again, other)]
    assert np.array_equal(images[0], images[1]) and not np.array_equal(images[0], images[2])


def test_forgeries_are_other_writers_training_pages_under_the_old_label(corpus):
    made = forged(corpus, 0.5, seed=0)
    origin = {sample.content: sample for sample in corpus.samples}
    fakes = [sample for sample in made.samples if sample.forged]
    assert len(fakes) == 6 and len(made.split("train")) == 12 and made.split("test") == corpus.split("test")
    for fake in fakes:
        source = origin[fake.content]
        assert source.writer != fake.writer and source.split == "train" and made.read(fake) is corpus.read(source)
    assert not any(all(s.forged for s in own) for own in grouped(made.split("train"), lambda s: s.writer).values())
    assert made.samples == forged(corpus, 0.5, seed=0).samples != forged(corpus, 0.5, seed=1).samples
    with pytest.raises(ScribalError, match="keeps a genuine"):
        forged(corpus, 0.9, seed=0)


def test_outside_forgers_are_never_the_corpuss_own_writers(corpus):
    inside = replace(corpus, samples=[sample for sample in corpus.samples if sample.writer < "2"])
    fakes = [sample for sample in forged(inside, 0.5, 0, outsiders=corpus).samples if sample.forged]
    assert len(fakes) == 3 and {fake.content[0] for fake in fakes} <= {"2", "3"}
