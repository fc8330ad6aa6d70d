"""Whatever is done to a file, its reader gives a result or our own error. The pen formats are tried beside theirs."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import as_inkml, iam_xml, line, page, write, writer_folders

from experiments.config import load_config
from scribal.corpora.layouts import find_manifest
from scribal.errors import ScribalError
from scribal.formats.image import read_page
from scribal.methods.embedding.page import PageEmbedder
from scribal.methods.embedding.pen import PenEmbedder
from scribal.methods.posm.networks import Classifier
from scribal.methods.sherlock.classifier import PageClassifier
from scribal.recognition.bundle import load_bundle, save_bundle
from scribal.recognition.examiner import Examiner


def image(name):
    return lambda: (write(name, page(0)[:60, :90]), lambda: read_page(name))


def manifest():
    path = write("m.csv", 'path,writer,split,gender\na.png,"anna, b",train,F\nb.png,ben,test,M\n')
    return path, lambda: find_manifest(path, "page")


def config():
    path = write("c.yaml", "experiment: posm_writer\nseed: 3\nmodel:\n  n_layers: 2\nevaluation: {splits: [val]}\n")
    return path, lambda: load_config(str(path))


def iam_ondb(name):
    def make():
        write("iam/lineStrokes/a01/a01-000/a01-000u-01.xml", iam_xml(line(0)))
        write("iam/forms.txt", "# forms\na01-000u 10 x\n")
        write("iam/writers.xml", '<Writers><Writer name="10" Gender="Male" WritingType="Left-handed"/></Writers>')
        return Path("iam", name), lambda: find_manifest(Path("iam"), "pen")

    return make


def iam_boxes():
    write("iam/forms/a01-000u.png", page(0)), write("iam/ascii/forms.txt", "a01-000u 000 2 prt 7 5 52 36\n")
    path = write(
        "iam/ascii/lines.txt", "a01-000u-00 ok 154 19 8 7 166 89 A|MOVE\na01-000u-01 err 156 19 3 9 18 15 to\n"
    )
    return path, lambda: find_manifest(Path("iam"), "page")


def bundle(name):
    def make():
        save_bundle(Path("m"), Classifier(["a", "b"], head_width=4), {}, frozenset())
        return Path("m", name), lambda: load_bundle("m")

    return make


def gallery():
    Examiner("g").enroll(writer_folders("w", writers="ab", sheets=1))
    return Path("g"), lambda: Examiner("g").identify("w/a/0.inkml")


READERS = {
    **{
        name: image(name) for name in ("a.png", "a.jpg", "a.tif", "a.bmp", "a.webp", "a.gif", "a.jp2", "a.pgm", "a.pdf")
    },
    **{name: iam_ondb(name) for name in ("forms.txt", "writers.xml")},
    **{name: bundle(name) for name in ("spec.json", "weights.safetensors")},
    "lines.txt": iam_boxes,
    "manifest": manifest,
    "config": config,
    "gallery": gallery,
}


@pytest.mark.parametrize("name", READERS)
def test_cut_and_altered_files(name):
    path, read = READERS[name]()
    whole = path.read_bytes()
    assert read() is not None

    @given(st.floats(0, 1), st.integers(0, 400), st.binary(min_size=1, max_size=4))
    def attempt(share, early, junk):
        late = int(share * len(whole))
        for content in (whole[:late], *(whole[:at] + junk + whole[at + len(junk) :] for at in (early, late))):
            path.write_bytes(content)
            with suppress(ScribalError):
                read()

    attempt()


@pytest.mark.parametrize(
    "build",
    [lambda: Classifier(["a", "b"], head_width=4), lambda: PageClassifier(["a"], 8), PenEmbedder, PageEmbedder],
    ids=["posm", "sherlock", "pen", "page"],
)
def test_a_bundle_with_any_setting_changed_is_refused_or_works(build):
    save_bundle(Path("m"), model := build(), {}, frozenset())
    spec = json.loads(Path("m/spec.json").read_text())
    sample = write("a.inkml", as_inkml(line(0))) if model.kind == "pen" else write("a.png", page(0)[:80, :200])
    for name in model.settings:
        for value in (0, -1, 10**6, 1e-9, "/etc/hostname", [], float("nan")):
            write("m/spec.json", json.dumps(spec | {"settings": spec["settings"] | {name: value}}))
            try:
                altered = load_bundle("m").model
            except ScribalError:
                continue
            assert len(altered.embed([[altered.read(sample)]])) == 1, (name, value)
