from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import msa_lib
from msa_lib.data.datasets import load_dataset
from msa_lib.data.multimodal.utterances import Utterance, Utterances
from msa_lib.data.pretrained import TextCoder, load_network
from msa_lib.data.splits import Splits
from msa_lib.errors import DataError
from msa_lib.models.aobert import aobert
from msa_lib.models.aobert.batches import PieceBatcher
from msa_lib.models.aobert.pretext import WordHead, masked, mismatched
from msa_lib.models.encoder import Tokens
from msa_lib.models.streams import Stream
from msa_lib.papers.aobert.task import PieceTask
from msa_lib.papers.aobert.variants import ABLATIONS, VARIANTS, suited_to, with_emotion
from msa_lib.training.grid import fit_one
from tests.helpers import CPU, with_gradients, word_aligned
from tests.tiny_encoder import make_encoder

SAMPLE = load_dataset("sample", "utterances")
ALIGNED = word_aligned(SAMPLE)
ROWS = np.arange(6)


@pytest.fixture
def variants(tiny_encoder, monkeypatch):
    monkeypatch.setattr("msa_lib.training.predicting.reduced_precision", lambda device: None)
    found = suited_to(ALIGNED, VARIANTS, tiny_encoder)
    return {name: v.with_recipe(epochs=1, mixed_precision=False) for name, v in found.items()}


def model_and_batch(variant, splits=ALIGNED):
    task = PieceTask(splits.train, splits.validation)
    model = task.seeded_model(variant, 0).eval()
    torch.nn.init.normal_(model.segments)
    return model, task.batcher(variant).batch(ROWS)


def plain_loss(model, batch, ids, is_chosen, is_true):
    """The paper's equations, for one utterance and one input at a time."""
    letters, task, AP = model.settings.modalities, [], 0
    MMLM = {letter: [] for letter in letters}
    for row in ROWS:
        own, Z = batch.text.text_of == row, []
        for k, letter in enumerate(letters):
            X = model.encoder.embed(Tokens.of([ids[k, own].numpy()]))
            if letter != "t":
                x, mask = getattr(batch, letter)
                other = model.project[letter](model.scalers[letter](x[row][mask[row]]))
                X = torch.cat([X + model.segments[0], other + model.segments[1]])
            H = model.encoder.transform(X, Tokens.of([np.zeros(len(X), int)]))
            z = model.pooler(H[0]).tanh()
            Z.append(model.weigh(torch.cat([z, z])) * z)
            logits = model.word_head(H[: own.sum()], model.encoder.table)
            MMLM[letter] += F.cross_entropy(logits, batch.text.ids[own], reduction="none")[
                is_chosen[k, own]
            ]
            if letter != "t":
                AP += F.cross_entropy(model.alignment(z), is_true[row].long()) / len(ROWS)
        task.append((model.FC(torch.cat(Z))[0] - batch.labels[row]) ** 2)
    return sum(task) / len(task) + (sum(sum(x) / len(x) for x in MMLM.values()) + AP) / len(letters)


@pytest.mark.parametrize("splits", [SAMPLE, ALIGNED], ids=["per utterance", "per word"])
def test_the_loss_follows_the_equations_and_a_mismatched_pair_keeps_its_texts_label(
    variants, splits, monkeypatch
):
    model, batch = model_and_batch(variants["aobert"], splits)
    noisy = [masked(batch.text, model.mask_id, 330) for _ in range(3)]
    is_true, donors = torch.tensor([1, 0, 0, 1, 0, 1]).bool(), [0, 3, 1, 3, 0, 5]

    def swapped(X, share=None):
        return Stream(X.x[donors], X.mask[donors]).stretched(X.mask), is_true

    draws = iter(noisy)
    monkeypatch.setattr(aobert, "masked", lambda *arguments: next(draws))
    monkeypatch.setattr(aobert, "mismatched", swapped)
    seen = batch._replace(a=swapped(batch.a)[0], v=swapped(batch.v)[0])
    plain = plain_loss(model, seen, *map(torch.stack, zip(*noisy, strict=True)), is_true)
    found = (with_gradients(loss, model) for loss in (model.loss(batch), plain))
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-3)


def test_a_mismatched_row_has_another_rows_features_at_its_own_length():
    torch.manual_seed(0)
    rows = torch.arange(4000)
    X = Stream(rows[:, None, None].expand(-1, 3, 1), torch.arange(3) <= rows[:, None] % 3)
    found, is_true = mismatched(X, 0.3)
    assert torch.equal(found.x[:, 0, 0] == rows, is_true)
    assert torch.equal(found.mask, X.mask)
    assert is_true.float().mean() == pytest.approx(0.3, abs=0.02)
    assert mismatched(Stream(X.x[:1], X.mask[:1]), 0)[1].tolist() == [True]


def test_the_start_and_end_tokens_are_never_masked():
    text = Tokens.of([np.array([0, 9, 2])] * 500)
    assert set(text.positions[masked(text, 3, 330)[1]].tolist()) == {1}


def test_word_features_follow_their_pieces(tiny_encoder):
    words, coder = ["the", "zeppelin,", "was", "naïve"], TextCoder.of(tiny_encoder)
    rows = [Utterance("v", 1, " ".join(words)), Utterance("v", 2)]
    utterances = Utterances.of(rows, "", sequences={"audio": [np.arange(4)[:, None], []]})
    batch = PieceBatcher(utterances, coder, "ta", np.zeros(2)).batch(np.arange(2))
    ends = [len(p.ids) - 2 for p in coder.pieces([" ".join(words[: k + 1]) for k in range(4)])]
    assert batch.a.x[0, :, 0].tolist() == np.repeat(range(4), np.diff([0, *ends])).tolist()
    assert batch.a.mask.sum(dim=1).tolist() == [ends[-1], 1]


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert"])
def test_the_word_head_starts_as_the_pretrained_one(tmp_path, kind):
    whole = load_network(str(make_encoder(tmp_path, kind)), for_masked_words=True)
    for weight in whole.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    table, ids = whole.get_input_embeddings().weight, torch.tensor([[0, 5, 6, 2]])
    head = WordHead(16, table)
    head.start_from(whole)
    found = head(whole.base_model(ids).last_hidden_state, table)
    torch.testing.assert_close(found, whole(ids).logits, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("name", ["aobert", "bert-text", *ABLATIONS])
def test_evaluation_has_no_chance_and_a_saved_copy_answers_one_row_alike(variants, name, tmp_path):
    task = PieceTask(ALIGNED.train.take(np.arange(20)), ALIGNED.validation)
    fit = fit_one(task, name, variants[name], 0, CPU)
    expected = task.predict(fit.model(), ALIGNED.test)[ROWS, 0]
    fit.save(tmp_path)
    saved = msa_lib.load(tmp_path, precision="float32")
    alone = [saved.predict(ALIGNED.test.take(np.array([row])))["score"][0] for row in ROWS]
    np.testing.assert_allclose(alone, expected, atol=1e-4)
    others = {k: replace(x, values=-x.values) for k, x in ALIGNED.test.sequences.items()}
    changed = task.predict(fit.model(), replace(ALIGNED.test, sequences=others))[ROWS, 0]
    assert np.allclose(changed, expected) == (name == "bert-text")


def test_emotions_are_learnt_as_classes_and_absent_streams_are_left_out(variants, tmp_path):
    def with_emotions(split):
        return Utterances(
            tuple(r._replace(emotions=(0, max(-r.score, 0), 0, 0, 0, 0)) for r in split.rows)
        )

    splits = with_emotion(Splits(*map(with_emotions, SAMPLE.by_name().values())), "sad")
    assert splits.test.label_names == ["sad" if s < 0 else "not sad" for s in SAMPLE.test.scores]
    steady = make_encoder(tmp_path, hidden_dropout_prob=0, attention_probs_dropout_prob=0)
    suited = suited_to(splits, variants, str(steady))
    assert set(suited) & set(ABLATIONS) == {"aobert-no-mmlm", "aobert-no-attention"}
    variant = suited["bert-text"].with_recipe(
        epochs=30, patience=30, learning_rate=0.004, learning_rates={}
    )
    fit = fit_one(PieceTask(splits.train, splits.validation), "", variant, 0, CPU)
    assert fit.history.best["accuracy"] > 75
    with pytest.raises(DataError, match="no emotions"):
        with_emotion(SAMPLE, "sad")
