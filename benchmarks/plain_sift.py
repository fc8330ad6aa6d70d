"""The usual training-free baseline from library calls: OpenCV's SIFT on edges, VLAD, whitening, the nearest writer."""

import csv
import json
import sys
from pathlib import Path

import cv2
import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline


def sift(path: str) -> np.ndarray:
    page = np.asarray(cv2.imread(path, cv2.IMREAD_GRAYSCALE))
    rows, columns = np.nonzero(cv2.Canny(page, 50, 150))
    step = len(rows) // 2000 + 1
    points = [cv2.KeyPoint(x, y, 6, 0) for x, y in zip(columns[::step].tolist(), rows[::step].tolist(), strict=True)]
    return np.sqrt(cv2.SIFT.create().compute(page, points)[1])


def vlad(local: np.ndarray, codebook: MiniBatchKMeans) -> np.ndarray:
    nearest, sums = codebook.predict(local), np.zeros_like(codebook.cluster_centers_)
    np.add.at(sums, nearest, local - codebook.cluster_centers_[nearest])
    return np.sign(sums).ravel() * np.sqrt(np.abs(sums) / np.abs(sums).sum()).ravel()


def main(manifest: Path) -> None:
    local: dict[tuple[str, str, str], list[np.ndarray]] = {}
    for row in csv.DictReader(manifest.read_text(encoding="utf-8").splitlines()):
        local.setdefault((row["split"], row["writer"], row["document"]), []).append(sift(row["path"]))
    splits, writers, _ = np.array(list(local)).T
    known, documents = splits == "train", [np.concatenate(files) for files in local.values()]
    sample = np.concatenate([features[::10] for features, used in zip(documents, known, strict=True) if used])
    codebook = MiniBatchKMeans(32, n_init=1, random_state=0).fit(sample)
    vectors = np.array([vlad(features, codebook) for features in documents])
    model = make_pipeline(PCA(0.9, whiten=True), KNeighborsClassifier(1, metric="cosine"))
    top1 = model.fit(vectors[known], writers[known]).score(vectors[~known], writers[~known])
    print(json.dumps({"test/document/top1": top1}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
