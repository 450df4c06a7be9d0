import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import f1_score

import msa_lib
from benchmarks import plain_encoder
from msa_lib.cli import main
from msa_lib.data import pretrained
from msa_lib.data.aspects import Aspect, Aspects
from msa_lib.data.datasets import SAMPLES
from msa_lib.data.english import Dependencies, random_vector
from msa_lib.data.splits import Splits
from msa_lib.models.absa import graphs
from msa_lib.models.absa.batches import WordBatcher
from msa_lib.models.absa.tree_models import ASGCN, PWCN, RGAT, TreeSettings
from msa_lib.papers.absa import PAPER
from msa_lib.papers.absa.exam import Exam
from msa_lib.papers.absa.predictor import aspects_of
from msa_lib.papers.absa.task import AspectTask
from msa_lib.papers.absa.variants import with_encoder
from msa_lib.training.grid import fit_one
from tests.helpers import CPU, assert_same_weights

NETWORKS = ["roberta-mlp", "bilstm", "asgcn-left", "pwcn-right", "rgat-left"]
NETWORKS += ["roberta-asgcn-left", "roberta-pwcn-left", "roberta-rgat-right"]

#       0   1    2    3   4    5  6
TEXT = "the wine list was very dull ."
ASPECT = Aspect(TEXT, 4, 13, 0)
TREE = Dependencies(
    [2, 2, 3, -1, 5, 3, -1], ["det", "compound", "nsubj", "ROOT", "advmod", "acomp", "ROOT"]
)


@pytest.fixture
def variants(tiny_encoder):
    return {
        k: v.with_recipe(epochs=2)
        for k, v in with_encoder(PAPER.variants_for("sample"), tiny_encoder).items()
    }


@pytest.fixture
def aspect_task(aspects, variants, monkeypatch):
    monkeypatch.setattr("msa_lib.training.predicting.reduced_precision", lambda device: None)
    return AspectTask(aspects.train, aspects.validation, variants, CPU)


def logits_and_states(architecture):
    """Of ASPECT, in a batch where it is padded."""
    torch.manual_seed(0)
    model = architecture(None, TreeSettings(hidden=4)).eval().requires_grad_(False)
    rows = Aspects.of([ASPECT, Aspect("a b c d e f g h i", 0, 1)])
    batch = WordBatcher(rows, [TREE, graphs.left_chain(9)], random_vector).batch(np.array([1, 0]))
    x = torch.tensor(np.stack([random_vector(word) for word in TEXT.split()]))
    h = torch.cat([model.lstm.forwards(x)[0], model.lstm.backwards(x.flip(0))[0].flip(0)], dim=1)
    return model, model(batch)[1], h


def test_asgcn_follows_its_equations():
    model, logits, h = logits_and_states(ASGCN)
    q = [1 - 1 / 5, 0, 0, 1 - 1 / 5, 1 - 2 / 5, 1 - 3 / 5, 1 - 4 / 5]
    neighbours = [[0, 2], [1, 2], [0, 1, 2, 3], [2, 3, 5], [4, 5], [3, 4, 5], [6]]
    g = h
    for layer in model.layers:
        g = [
            (sum(layer.weight @ (q[j] * g[j]) for j in js) / (len(js) + 1) + layer.bias).relu()
            for js in neighbours
        ]
    beta = torch.stack([g[1] @ state + g[2] @ state for state in h])
    torch.testing.assert_close(logits, model.classifier(beta.softmax(0) @ h))


def test_pwcn_follows_its_equations():
    model, logits, h = logits_and_states(PWCN)
    p = torch.tensor([1 - 1 / 5, 0, 0, 1 - 1 / 5, 1 - 3 / 5, 1 - 2 / 5, 1 - 3.5 / 5])
    torch.testing.assert_close(
        logits, model.classifier(model.convolution((p[:, None] * h).T).relu().amax(1))
    )


def test_rgat_follows_its_equations():
    model, logits, h = logits_and_states(RGAT)
    names = ["det", "aspect", "aspect", "nsubj", "3", "2", "not connected"]
    e = model.relations.weight[[graphs.RELATIONS.index(name) for name in names]]
    heads = zip(model.W1.weight.split(64), model.W1.bias.split(64), model.W2, strict=True)
    u = torch.stack([((e @ W1.T + b1).relu() @ W2).softmax(0) @ h for W1, b1, W2 in heads]).mean(0)
    v = (h @ h[1:3].mean(0)).softmax(0) @ h
    torch.testing.assert_close(logits, model.mlp(torch.cat([u, v])))


def test_one_pass_a_sentence_equals_a_row_for_each_aspect(
    aspect_task, variants, aspects, tiny_encoder
):
    from transformers import AutoTokenizer

    model = aspect_task.seeded_model(variants["roberta-mlp"], 0)
    plain = plain_encoder.RowPerAspect(pretrained.load_network(tiny_encoder)).eval()
    plain.head.load_state_dict(model.head.state_dict())
    rows = plain_encoder.rows_of(aspects.train, AutoTokenizer.from_pretrained(tiny_encoder))
    expected = plain(**plain_encoder.collate(rows))["logits"].softmax(1).detach()
    assert (
        len(aspect_task.batcher(variants["roberta-mlp"]))
        == len(set(aspects.train.texts))
        < len(rows)
    )
    np.testing.assert_allclose(aspect_task.predict(model, aspects.train), expected, atol=1e-5)


@pytest.mark.parametrize("name", NETWORKS)
def test_every_parameter_gets_a_gradient(aspect_task, variants, name):
    model = aspect_task.seeded_model(variants[name], 0).train()
    model.loss(aspect_task.batcher(variants[name]).batch(np.arange(16))).backward()
    for label, parameter in model.named_parameters():
        assert parameter.grad.to_dense().abs().max() > 1e-8, label


@pytest.mark.parametrize("name", NETWORKS)
def test_each_aspect_has_its_own_answer_whatever_its_batch(aspect_task, variants, name):
    model, far = aspect_task.seeded_model(variants[name], 0), "so " * 200
    pairs = [
        ("the $T$ was hot, the tea cold", "tea"),
        ("the tea was hot, the $T$ cold", "tea"),
        ("tea", "tea"),
    ]
    pairs += [(f"{far}the tea was hot, the soup cold", term) for term in ("tea", "soup")]
    together = aspect_task.predict(model, aspects_of(pairs))
    alone = np.concatenate([aspect_task.predict(model, aspects_of([pair])) for pair in pairs])
    np.testing.assert_allclose(together, alone, atol=1e-5)
    assert abs(together[0] - together[1]).max() > 1e-6
    assert abs(together[3] - together[4]).max() > 1e-6


@pytest.mark.parametrize("name", ["roberta-mlp", "context-lr", "pwcn-left", "roberta-rgat-left"])
def test_a_saved_model_needs_neither_its_encoder_nor_the_cache(
    aspects, aspect_task, tiny_encoder, name, tmp_path, cache
):
    encoder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    variant = with_encoder(PAPER.variants_for("sample"), str(encoder))[name].with_recipe(epochs=1)
    fit = fit_one(aspect_task, name, variant, 0, CPU)
    expected = aspect_task.predict(fit.model(), aspects.test)
    fit.save(tmp_path / "model")
    for folder in (encoder, cache):
        shutil.rmtree(folder)
    model = msa_lib.load(tmp_path / "model", precision="float32")
    table = model.predict_file(SAMPLES / "aspects/test.txt")
    np.testing.assert_allclose(table.filter(like="p_"), expected, atol=1e-5)
    assert model.predict([]).shape == (0, 7)


def test_predictions_that_a_spreadsheet_would_run_stay_text(aspect_task, variants, tmp_path):
    fit_one(aspect_task, "lr", variants["context-lr"], 0, CPU).save(tmp_path / "model")
    (tmp_path / "in.txt").write_text("=1+1 $T$\n@home\n?\nlovely $T$\nsoup\n?\n")
    assert (
        main(
            [
                "predict",
                str(tmp_path / "model"),
                str(tmp_path / "in.txt"),
                "--out",
                str(tmp_path / "out.csv"),
            ]
        )
        == 0
    )
    table = pd.read_csv(tmp_path / "out.csv")
    assert table.text.tolist() == ["'=1+1 @home", "lovely soup"]
    assert table.aspect.tolist() == ["'@home", "soup"]


def test_hindsight_scores_every_epoch_and_changes_nothing_in_the_fit(
    aspect_task, variants, aspects, monkeypatch, tmp_path
):
    variant = variants["roberta-mlp"].with_recipe(epochs=3)
    fit = fit_one(aspect_task, "main", variant, 0, CPU, hindsight=aspects.test)
    by_epoch = fit.outputs_by_epoch(aspects.test)
    assert by_epoch.shape == (3, len(aspects.test), 3)
    np.testing.assert_array_equal(
        by_epoch[fit.history.best_epoch - 1], aspect_task.predict(fit.model(), aspects.test)
    )
    assert not np.array_equal(by_epoch[0], by_epoch[2])
    assert not list(fit.folder.glob("*.pt"))
    monkeypatch.setenv("MSA_CACHE_DIR", str(tmp_path))
    assert_same_weights(fit.model(), fit_one(aspect_task, "main", variant, 0, CPU).model())


def test_a_tree_model_trains_on_trees_induced_from_the_fine_tuned_encoder(variants):
    rows = aspects_of([("good soup", "soup"), ("the bread was bad", "bread"), ("tea , no", "tea")])
    rows = Aspects.of(row._replace(label=label) for label, row in enumerate(rows.rows))
    task = AspectTask(rows, rows, variants, CPU)
    fit = fit_one(task, "tree", variants["asgcn-ft-roberta"], 0, CPU)
    before, after = (
        task.inducer(name).impact(["good", "soup"]) for name in ("roberta", "ft-roberta")
    )
    assert not np.allclose(before, after)
    assert task.batcher(fit.variant).trees[0] == graphs.decode(after)
    changed = variants | {"roberta-mlp": variants["roberta-mlp"].with_recipe(epochs=1)}
    assert AspectTask(rows, rows, changed, CPU).other_inputs(fit.variant) != task.other_inputs(
        fit.variant
    )


def test_the_exam_equals_counting_by_hand():
    test = Aspects.of([ASPECT, Aspect(TEXT, 0, 3, 1), Aspect("tea", 0, 3, 2)])
    exam = Exam(Splits(test.take([0]), test, test), frozenset(["dull", "wine"]))
    answers = {
        ("trees", 0): exam.tree_answers([TREE, TREE, Dependencies([-1])]),
        ("fit", 0): {"classes": np.array([0, 0, 0]), "by_epoch": np.array([[0, 0, 0], [1, 1, 2]])},
    }
    found = {
        name: {k: m.value for k, m in seeds[0].items()}
        for name, seeds in exam.scores(answers).items()
    }
    assert found["trees"] == {"neighbouring": 60, "asd": (2 + (2 + 3) / 2) / 2}
    assert found["fit"]["hindsight_gain"] == pytest.approx(100 / 3)
    assert found["fit"]["accuracy_new"] == 0
    assert found["fit"]["macro_f1"] == pytest.approx(
        100 * f1_score([0, 1, 2], [0, 0, 0], average="macro")
    )


def test_a_data_set_changes_only_what_it_should():
    def changed(dataset):
        return {k: v for k, v in PAPER.variants_for(dataset).items() if v != PAPER.variants[k]}

    assert not changed("laptop14")
    assert {v.settings.encoder for v in changed("french").values()} == {"xlm-roberta-base"}
    assert with_encoder(PAPER.variants, "xlm-roberta-base") == PAPER.variants_for("french")
    assert with_encoder(PAPER.variants, "roberta-base") == PAPER.variants
    assert changed("french")["roberta-mlp"].recipe.learning_rates == {"encoder": 3e-5}
    assert {v.recipe.epochs for v in changed("twitter").values()} == {3}
    assert not {"roberta-mlp-short", "pwcn-parser"} & set(changed("twitter"))


def test_a_tree_model_on_the_encoder_reads_a_sentence_once(aspect_task, variants):
    pairs = [("good soup, bad tea", "soup"), ("cold rice", "rice"), ("good soup, bad tea", "tea")]
    variant = variants["roberta-asgcn-left"]
    model = aspect_task.seeded_model(variant, 0)
    alone = [aspect_task.predict(model, aspects_of([pair]))[0] for pair in pairs]
    np.testing.assert_allclose(aspect_task.predict(model, aspects_of(pairs)), alone, atol=1e-5)
    assert (
        len(aspect_task.batcher(variant))
        == len(set(aspect_task.train.texts))
        < len(aspect_task.train)
    )
