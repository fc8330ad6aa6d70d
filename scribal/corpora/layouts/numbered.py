"""Corpora of four pages a writer, two in each of two scripts: QUWI and both of ICDAR 2013's competitions."""

import re
from dataclasses import replace

from scribal.corpora.layouts.listing import Listing
from scribal.corpora.manifest import Manifest, Sample
from scribal.corpora.splits import with_every_third_writer_validating
from scribal.errors import UnreadableFile
from scribal.formats.table import read_table

NUMBERED_PAGE = r"(?P<writer>\d+)_(?P<page>[1-4])\.\w+"
# The writer identification competition numbers the writers of each of its sets on their own.
_WRITER_SETS = {"experimental": "exp", "benchmark": "bench"}


def quwi(listing: Listing) -> Manifest:
    """`<writer>_<page>.jpg` in any folders. Pages 1 and 2 are Arabic, 3 and 4 English."""
    return _split_within_scripts(listing, [Sample(path, m["writer"]) for path, m in listing.matching(NUMBERED_PAGE)])


def icdar2013(listing: Listing) -> Manifest:
    """`<writer>_<page>.jpg` (or `.tif`) in any folders; `train_answers.csv` (`writer,male`) adds gender. The writers
    in folders with `experimental` and `benchmark` in their names are kept apart."""
    genders, root, samples = _genders(listing), listing.root.resolve().name, []
    for path, match in listing.matching(NUMBERED_PAGE):
        if prefix := _writer_set(f"{root}/{path}"):
            writer = prefix + match["writer"]
            samples.append(Sample(path, writer, f"{writer}_{match['page']}"))
        else:
            samples.append(Sample(path, match["writer"], gender=genders.get(match["writer"].lstrip("0"), "")))
    return _split_within_scripts(listing, samples)


def is_in_numbered_folders(listing: Listing) -> bool:
    """Kaggle's copy of the gender competition has writers 1 to 50 in `1_50/`, and so on."""
    files = listing.matching(r"(?P<first>\d+)_(?P<last>\d+)/(?:[^/]+/)?" + NUMBERED_PAGE)
    return bool(files) and all(int(m["first"]) <= int(m["writer"]) <= int(m["last"]) for _, m in files)


def page_number(sample: Sample) -> int:
    return int(sample.path.rpartition(".")[0][-1])


def _writer_set(path: str) -> str:
    named = re.findall(f"({'|'.join(_WRITER_SETS)})(?:ing)?[-_ ]?dataset|/({'|'.join(_WRITER_SETS)})/", path.lower())
    return _WRITER_SETS["".join(named[-1])] if named else ""


def _genders(listing: Listing) -> dict[str, str]:
    genders = {}
    if answers := listing.find("train_answers.csv"):
        for line, row in read_table(answers, required="male"):
            if row["male"] not in ("0", "1") or "writer" not in row:
                raise UnreadableFile(answers, f"line {line} is not a writer and 0 or 1; download it again")
            genders[row["writer"].lstrip("0")] = "male" if row["male"] == "1" else "female"
    return genders


def _split_within_scripts(listing: Listing, samples: list[Sample]) -> Manifest:
    """Dealing the pages out in order would train on one script and test on the other."""
    pages = {page_number(sample) for sample in samples}
    if not (pages >= {1, 2} or pages >= {3, 4}):
        manifest = Manifest(listing.root, samples)
        if len(pages) > 1:
            return manifest.noting("There is one page in each script, so writers are tested in a script unseen")
        return manifest
    samples = [replace(sample, split="train" if page_number(sample) % 2 else "test") for sample in samples]
    manifest = with_every_third_writer_validating(Manifest(listing.root, samples))
    return manifest.noting("Pages 1 and 3 train and pages 2 and 4 are scored, so both sides have both scripts")
