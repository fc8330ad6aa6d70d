"""Users' own folders."""

from scribal.corpora.layouts.listing import Listing
from scribal.corpora.manifest import Manifest, Sample


def has_writer_folders(listing: Listing) -> bool:
    return len({path.partition("/")[0] for path in listing.samples if "/" in path}) > 1


def writer_folders(listing: Listing) -> Manifest:
    """`<writer>/<file>`, each file a document, or `<writer>/<document>/<file>` for documents in several files."""
    samples = [
        Sample(path, path.partition("/")[0], path.rpartition("/")[0] if path.count("/") > 1 else path)
        for path in listing.samples
        if "/" in path
    ]
    manifest = Manifest(listing.root, samples)
    if loose := [path for path in listing.samples if "/" not in path]:
        return manifest.noting("Files outside the writers' folders, left out", loose)
    return manifest


def unlabelled(listing: Listing) -> Manifest:
    """Any files in any folders, each a document by an unknown writer."""
    return Manifest(listing.root, [Sample(path) for path in listing.samples])
