"""`make demo`: both methods from start to end on synthetic writers. Takes `key=value` for all four runs."""

import sys
from collections.abc import Sequence

from experiments.config import load_config
from experiments.launch import execute_among_others
from experiments.run import exit_code

STAGES = (
    (
        ("posm_pretrain", "trainer.max_steps=500"),
        ("posm_writer", "trainer.max_steps=700", "model.head_width=256"),
    ),
    (
        ("sherlock_pretrain", "trainer.max_steps=80", "data.batch_size=48", "data.patches=8"),
        ("sherlock_finetune", "trainer.max_steps=50", "model.patches=512"),
    ),
)
BRIEF = ("evaluation.splits=[test]", "evaluation.stress_documents=4")


def main(overrides: Sequence[str]) -> None:
    for (pretraining, *first), (finetuning, *second) in STAGES:
        pretrained = execute_among_others(load_config(pretraining, [*first, *BRIEF, *overrides])) / "model"
        print()
        execute_among_others(load_config(finetuning, [*second, *BRIEF, f"model.pretrained={pretrained}", *overrides]))
        print()


if __name__ == "__main__":
    sys.exit(exit_code(main, sys.argv[1:]))
