from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import line, page
from sklearn.metrics import average_precision_score

from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import Sample
from scribal.encoding.whitening import unit
from scribal.evaluation.candidates import Candidates
from scribal.evaluation.identification import answer
from scribal.evaluation.stress import AMOUNTS, STRESSES
from scribal.formats.ink import DT, STARTS_STROKE, resampled
from scribal.pages.ink import stroke_width
from scribal.pages.scale import rescaled

MODEL = SimpleNamespace(kind="page", embed=lambda documents: unit(np.array([sum(files)[0] for files in documents])))


@given(st.integers(0, 999))
def test_a_query_searches_all_documents_but_its_own(seed):
    rng, samples = np.random.default_rng(seed), []
    for writer in "abc":
        for sheet, split in enumerate(("enroll", "test", "test")):
            samples += [Sample(f"{writer}{sheet}{n}", writer, f"{writer}{sheet}", split) for n in range(2)]
    arrays = {sample: rng.normal(size=(1, 5)) for sample in samples}
    corpus = Corpus(None, samples, read=arrays.get)
    _, files = answer(Candidates(MODEL, corpus, "enroll"), corpus, "test", retrieves=True)

    vectors = {s.document: MODEL.embed([[arrays[o] for o in samples if o.document == s.document]])[0] for s in samples}
    centre = np.mean([vectors[f"{writer}0"] for writer in "abc"], 0)
    for item, precision in zip(files.items, files.precisions, strict=True):
        others = [name for name in vectors if name != item.files[0].document]
        similarity = [unit(vectors[name] - centre) @ (unit(arrays[item.files[0]][0]) - centre) for name in others]
        assert precision == pytest.approx(average_precision_score([n[0] == item.writer for n in others], similarity))


@pytest.mark.parametrize("kind", STRESSES)
def test_every_stress_changes_the_writing_and_does_so_alike_each_time(kind):
    original = line(0).points() if kind == "pen" else page(0)
    for change in STRESSES[kind].values():
        (first,), (second,) = change([original]), change([original])
        assert first.dtype == original.dtype and np.array_equal(first, second, equal_nan=True)
        assert not np.array_equal(first, original, equal_nan=True)


def test_pens_get_thicker_and_thinner():
    original = rescaled(page(0), 2)
    thick, thin = (STRESSES["page"][name]([original])[0] for name in ("thicker_pen", "thinner_pen"))
    assert stroke_width(thick) > 1.2 * stroke_width(original) > 1.2**2 * stroke_width(thin)


@given(st.floats(0.3, 4))
def test_resampling_keeps_strokes_and_duration(factor):
    points = line(0).points()
    other = resampled(points, factor)
    assert len(other) == pytest.approx(factor * len(points), rel=0.15)
    np.testing.assert_array_equal(*(each[each[:, STARTS_STROKE] > 0, :2] for each in (points, other)))
    assert np.nansum(other[:, DT]) == pytest.approx(np.nansum(points[:, DT]), rel=1e-4)


def test_amounts_of_ink_run_across_files():
    points, sheet = line(0).points()[:150], page(0)
    assert [len(file) for file in AMOUNTS["pen"][200]([points] * 3)] == [150, 50]
    for share, change in AMOUNTS["page"].items():
        assert sum(file.size for file in change([sheet] * 3)) == pytest.approx(3 * share * sheet.size, rel=0.03)
