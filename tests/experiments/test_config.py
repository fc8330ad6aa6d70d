from pathlib import Path

import pytest
from samples import write

from experiments.config import SHIPPED, load_config, to_yaml
from experiments.pretraining import matching_pretraining
from experiments.run import exit_code, main


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("posm_pretrian", "Did you mean 'posm_pretrain'"),
        ("posm_pretrain data.bach_size=3", "Did you mean 'data.batch_size'"),
        ("posm_pretrain max_steps=3", "Did you mean 'trainer.max_steps'"),
        ("posm_pretrain trainer.max_step=3", "Did you mean 'trainer.max_steps'"),
        ("posm_writer model.classifier=exc.full16", "Did you mean 'Exc.full16.FC'"),
        ("posm_pretrain model.encoder=full.x.z", "Did you mean 'full.x.y'"),
        ("posm_pretrain data.batch_size=0", "at least 2"),
        ("posm_pretrain data.batch_size=many", "data.batch_size"),
        ("posm_pretrain data.mask_fraction=1.5", "at most"),
        ("posm_pretrain optimizer.learning_rate=nan", "finite"),
        ("posm_pretrain trainer.max_steps=-1", "at least 1"),
        ("posm_pretrain trainer.max_epochs=0", "at least 1"),
        ("posm_pretrain trainer.accelerator=abacus", "abacus"),
        ("posm_pretrain trainer.gradient_clip_val=-1", "gradient_clip_val"),
        ("posm_pretrain data.path", "key=value"),
        ("posm_pretrain data.path=nowhere", "nowhere does not exist"),
        ("posm_pretrain data.corpus=cassia", "Did you mean 'casia'"),
        ("posm_writer model.encoder=agg.x.y model.n_layers=3", "has 2 layers"),
        ("posm_writer model.pretrained=x model.n_layers=1 model.trainable=second", "keeps only 1"),
        ("posm_writer model.pretrained=x", "not a bundle"),
        ("sherlock_pretrain model.patch_size=40", "multiple of 16"),
        ("missing.yaml", "missing.yaml"),
    ],
)
def test_mistakes_are_refused_before_any_work(arguments, message, capsys):
    assert exit_code(main, arguments.split()) == 2
    assert message in capsys.readouterr().err
    assert not list(Path().iterdir())


def test_a_yaml_builds_on_its_experiment_and_keys_win():
    write("mine.yaml", "\ufeffexperiment: posm_gender\r\nseed: 4\r\ntrainer:\r\n  devices: 2\r\n")
    config = load_config("mine.yaml", ["seed=5", "data.path=010"])
    assert (config.task, config.seed, config.data.path) == ("gender", 5, "010")
    assert config.trainer == load_config("posm_gender").trainer | {"devices": 2}


@pytest.mark.parametrize("name", SHIPPED)
def test_a_saved_config_loads_as_it_was(name):
    config = load_config(name, ["data.path=no"])
    assert load_config(str(write("config.yaml", to_yaml(config)))) == config


def test_wandb_is_offline_unless_asked(monkeypatch):
    assert load_config("posm_pretrain").wandb.mode == "disabled"
    monkeypatch.delenv("WANDB_MODE")
    assert load_config("posm_pretrain").wandb.mode == "offline"


def test_help_lists_experiments_and_keys(capsys):
    main(["--help"])
    text = capsys.readouterr().out
    assert all(word in text for word in (*SHIPPED, "data.path", "model.trainable", "trainer.max_steps", "augment.flip"))


def test_the_matching_pretraining_takes_only_the_trainer_keys_that_were_asked_for():
    steps = load_config("sherlock_finetune").trainer["max_steps"]
    assert matching_pretraining(load_config("sherlock_finetune")) == load_config("sherlock_pretrain")
    assert (
        matching_pretraining(load_config("sherlock_finetune", [f"trainer.max_steps={steps}"])).trainer["max_steps"]
        == steps
    )
