"""The evaluation of POSM's pretraining by its own task: redrawing masked values."""

from experiments.outcome import Outcome
from experiments.schema.posm import PosmPretrainConfig
from scribal.corpora.corpus import Corpus
from scribal.evaluation.reconstruction import reconstruct
from scribal.methods.base import Method
from scribal.methods.posm.masking import Masking
from scribal.methods.posm.networks import Reconstructor

SCORED_WINDOWS = 30_000


def reconstruction_outcome(model: Method, corpus: Corpus, config: PosmPretrainConfig) -> Outcome:
    assert isinstance(model, Reconstructor)
    outcome, masking = Outcome(), Masking(config.data.mask_fraction, config.data.mask_probability)
    for split in filter(corpus.split, sorted(config.evaluation.splits)):
        documents = ([model.prepare(corpus.read(file)) for file in files] for files in corpus.documents(split))
        windows = model.windows(documents, config.data.shift)
        errors = reconstruct(model, windows, masking, min(SCORED_WINDOWS, 3 * windows.total)).metrics()
        outcome.metrics |= {f"{split}/{name}": value for name, value in errors.items()}
        outcome.headlines.append(
            f"{split.capitalize()}: mean squared error on masked values {errors['masked_mse']:.4f}; "
            f"linear interpolation has {errors['interpolation_mse']:.4f}."
        )
    return outcome
