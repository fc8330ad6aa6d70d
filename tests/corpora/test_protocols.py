from pathlib import Path

import pytest
from samples import casia_dta, line, named_in, write

from scribal.corpora.layouts import find_manifest
from scribal.corpora.manifest import documents
from scribal.errors import ScribalError

LETTERS = {"train": "T", "val": "v", "test": "t", "enroll": "e"}


def dealt(kind, protocol, paths=(), root="corpus", content=""):
    """For each writer, a letter for each document's split, in id order."""
    for path in paths:
        write(Path(root, path), content)
    splits = {}
    for _, (first, *_) in sorted(documents(find_manifest(Path(root), kind, protocol=protocol).samples).items()):
        splits[first.writer] = splits.get(first.writer, "") + LETTERS[first.split]
    return splits


def iam_forms(counts):
    forms = {f"a0{writer}-00{n}": str(writer) for writer, count in enumerate(counts) for n in range(count)}
    write("corpus/forms.txt", "".join(f"{form} {writer}\n" for form, writer in forms.items()))
    return forms


def test_iam_ondb():
    paths = [f"lineStrokes/{form}-01.xml" for form in iam_forms([8, 8])]
    assert dealt("pen", "closed", paths) == {"0": "TTTTvttt", "1": "TTTTvttt"}
    with pytest.raises(ScribalError, match="testset_f"):
        dealt("pen", "unseen")
    write("corpus/task1/testset_f.txt", " a01-003\n")
    assert dealt("pen", "unseen") == {"0": "TTTTvTTT", "1": "ettttttt"}


def test_iam():
    paths = [f"forms/{form}.png" for form in iam_forms([9, 1, 2, 4])]
    assert dealt("page", "closed", paths) == {"0": "Tttttt", "1": "T", "2": "Tt", "3": "Tvvv"}
    assert dealt("page", "several") == {"0": "TTTttttt", "3": "TTTt"}
    assert named_in(find_manifest(Path("corpus"), "page", protocol="several"), "does not use")[0] == "a00-008"


def test_casia_leaves_out_repeated_recordings():
    for writer, pages in {"w1": (0, 1), "w2": (2, 2), "w3": (0, 1), "w4": (3, 4)}.items():
        for folder, number in zip(("english1", "english2", "english_same"), (*pages, 5), strict=True):
            write(f"corpus/{folder}/{writer}.dta", writer + casia_dta(line(number)))
    assert dealt("pen", "closed") == {"w1": "Tt", "w4": "Tt"}


def test_khatt():
    paths = [f"AHTD3A000{w}_Para{p}_1.tif" for w, own in enumerate(("1234", "3", "23", "23")) for p in own]
    assert dealt("page", "closed", paths) == {"0000": "Tt", "0001": "T", "0002": "Tt", "0003": "Tv"}


def test_cedar():
    paths = [f"000{w}{letter}_num1.png" for w, own in enumerate(("abc", "ab", "abc")) for letter in own]
    assert dealt("page", "closed", [*paths, "0001cc_num1.png", "0002a_1.png"]) == {"0000": "TTt"}


def test_icdar2013():
    paths = [f"{name}_dataset_2013/02{w}_1.tif" for name in ("experimental", "benchmarking") for w in (7, 8)]
    assert dealt("page", "retrieval", paths) == {"exp027": "T", "exp028": "v", "bench027": "t", "bench028": "t"}


def test_quwi():
    assert dealt("page", "free-texts", [f"1_{page}.jpg" for page in (1, 2, 3, 4)], root="quwi") == {"1": "Tt"}


def test_vnondb():
    paths = ["20140603_0004_a.inkml", "20140603_0004_b.inkml", "20150101_0004_a.inkml", "20150101_0005_a.inkml"]
    assert dealt("pen", "sittings", paths, content="<ink><Writer_ID/><Writer_ID>") == {"0004": "Tt", "0005": "T"}


def test_copiste():
    paths = ["wikitexte_0001_1.jpg", "wikitexte_0001_2.jpg", "imp_wikitexte_0001.jpg"]
    assert dealt("page", "closed", paths) == {"wikitexte_0001": "Tt", "imp_wikitexte_0001": "T"}


def test_wills():
    paths = [f"TestamentsDePoilus_will_AN_0001-{page}.jpg" for page in (0, 1)]
    block = '<TextBlock TAGREFS="m"><TextLine><String CONTENT="Ceci"/></TextLine></TextBlock>'
    write(Path("corpus", paths[1]).with_suffix(".xml"), f'<alto><OtherTag ID="m" LABEL="MainZone"/>{block}</alto>')
    assert dealt("page", "closed", paths) == {"AN_0001": "tT"}


def test_a_protocol_that_does_not_apply_says_which_do():
    with pytest.raises(ScribalError, match="khatt: closed"):
        dealt("page", "unseen", ["AHTD3A0001_Para2_1.tif"])
    with pytest.raises(ScribalError, match="own splits"):
        find_manifest(write("m.csv", "path\na.png\n"), "page", protocol="closed")
