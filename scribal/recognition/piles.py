"""`cluster`: a pile of unlabelled documents sorted into hands, as answers, a manifest, a review page or folders."""

from pathlib import Path

from scribal.errors import ScribalError
from scribal.recognition.filing import file_by_hand, new_folder
from scribal.recognition.manifests import write_manifest
from scribal.recognition.outputs import TABLE
from scribal.recognition.reading import Reading, embeddings_of
from scribal.recognition.showing import picturing, write_review
from scribal.recognition.sources import Answer, Source
from scribal.recognition.workspace import Workspace
from scribal.scoring.clustering import MOST_DOCUMENTS, cluster_hands


def cluster(
    workspace: Workspace,
    source: Source,
    split: str | None,
    hands: int | None,
    report: Path | None,
    table: Source | None,
    into: Source | None,
) -> list[Answer]:
    table_path = None if table is None else TABLE.checked(table, [source])
    folder = None if into is None else new_folder(into)
    items = workspace.items(source, split=split)
    if len(items) > MOST_DOCUMENTS:
        raise ScribalError(f"{source} is over the limit of {MOST_DOCUMENTS:,} documents. Cluster it in parts.")
    if hands is not None and not 1 <= hands <= len(items):
        raise ScribalError(f"--hands must be between 1 and the {len(items)} documents of {source}, not {hands}.")

    reader = workspace.reader(items)
    readings = reader.read_all(items, picturing(len(items)) if report else None)
    answers = [_unsorted(reading) for reading in readings]
    if rows := [row for row, reading in enumerate(readings) if reading.embedding is not None]:
        clusters = cluster_hands(reader.method.backend, embeddings_of(readings), hands and min(hands, len(rows)))
        for row, number, confidence in zip(rows, clusters.labels, clusters.confidences, strict=True):
            answers[row] |= {"cluster": int(number), "confidence": round(float(confidence), 3)}

    if table_path:
        write_manifest(table_path, items, answers)
    if report:
        write_review(report, source, reader.method, readings, answers)
    if folder:
        file_by_hand(folder, readings, [answer["cluster"] for answer in answers])
    return answers


def _unsorted(reading: Reading) -> Answer:
    return reading.label() | {"cluster": None} | ({"reason": reading.reason} if reading.reason else {})
