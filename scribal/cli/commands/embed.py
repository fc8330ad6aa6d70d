"""Write each document's vector to OUT, an .npz or .csv file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from scribal.cli import options
from scribal.cli.result import Result

_LABELS = ("path", "document", "page")


def add_arguments(parser: ArgumentParser) -> None:
    options.add(parser, "source")
    parser.add_argument("target", metavar="OUT", type=Path)
    options.add(parser, "--model", "--split", "--scheduler")
    options.add_reading(parser)


def run(given: Namespace) -> Result:
    import numpy as np

    from scribal.files import replacing, write_csv
    from scribal.recognition.outputs import VECTORS

    target = VECTORS.checked(given.target, [given.source])
    answers = options.examiner(given).embed(given.source, given.split)
    answered = [answer for answer in answers if answer["vector"] is not None]
    matrix = np.array([answer["vector"] for answer in answered], np.float32)
    for answer in answers:
        del answer["vector"]
    if not answered:
        return Result.of_batch(answers, False, [])

    labels = {key: [str(answer.get(key, "")) for answer in answered] for key in _LABELS}
    if target.suffix.lower() == ".csv":
        rows = ([*label, *vector] for *label, vector in zip(*labels.values(), matrix, strict=True))
        write_csv(target, [*labels, *(f"v{column}" for column in range(matrix.shape[1]))], rows)
    else:
        with replacing(target) as draft, draft.open("wb") as file:
            np.savez(file, vectors=matrix, paths=labels["path"], documents=labels["document"], pages=labels["page"])
    return Result.of_batch(answers, True, [f"Wrote {len(matrix)} vectors of {matrix.shape[1]} values to {target}."])
