import shutil
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

import msa_lib
from benchmarks import plain_ket
from msa_lib.data.datasets import SAMPLES, load_dataset
from msa_lib.data.dialogues import Dialogues, Turn
from msa_lib.data.pretrained import TextCoder
from msa_lib.data.splits import Splits
from msa_lib.data.vocabulary import Vocabulary
from msa_lib.errors import DataError
from msa_lib.models.encoder import Tokens
from msa_lib.models.ket.batches import TurnBatcher, WindowBatcher, example_weights
from msa_lib.models.ket.concepts import context_vector
from msa_lib.models.text_cnn import TextCNN
from msa_lib.papers.ket import PAPER
from msa_lib.papers.ket.exam import Exam
from msa_lib.papers.ket.gallery import attended
from msa_lib.papers.ket.knowledge import Knowledge, load_knowledge
from msa_lib.papers.ket.predictor import dialogues_of
from msa_lib.papers.ket.task import DialogueTask
from msa_lib.papers.ket.variants import ABLATIONS, VARIANTS
from msa_lib.training.grid import fit_one
from tests.helpers import CPU

NETWORKS = [name for name, variant in VARIANTS.items() if variant.recipe]
TALK = [
    ("A", "I love this cake, thank you!"),
    ("B", "Me too"),
    ("C", "Party"),
    ("A", "You ruined the zeppelin again, and I hate that lovely piano!"),
    ("B", "I could cry."),
    ("A", "gift"),
    ("C", "The garden is gone."),
    ("A", "I miss it."),
    ("B", "What a wonderful puppy!"),
]


@pytest.fixture(scope="module")
def splits():
    return load_dataset("sample", "dialogues")


@pytest.fixture(scope="module")
def talk_task(splits):
    return DialogueTask(splits.train, splits.validation, load_knowledge("sample", splits.train))


@pytest.fixture
def variants(tiny_encoder, monkeypatch):
    monkeypatch.setattr("msa_lib.training.predicting.reduced_precision", lambda device: None)
    found = PAPER.variants_for("sample")
    found["bert"] = found["bert"].with_settings(encoder=tiny_encoder)
    return {
        name: (v.with_settings(d=12) if hasattr(v.settings, "d") else v).with_recipe(epochs=1)
        for name, v in found.items()
    }


def model_of(task, variant):
    return task.seeded_model(variant, 0).eval() if variant.recipe else task.solve(variant)


# A shuffled graph can list a concept twice for one word, which a table cannot hold.
@pytest.mark.parametrize("name", ["ket", *(name for name in ABLATIONS if name != "ket-shuffled")])
def test_ket_and_its_gradients_equal_the_dense_form(talk_task, variants, name):
    model, talk = model_of(talk_task, variants[name]), dialogues_of([TALK, TALK[3:5]])
    if hasattr(model.knowledge, "mix_logits"):
        torch.nn.init.normal_(model.knowledge.mix_logits)
    context, vocabulary = model.settings.context, talk_task.vocabulary
    ours = model(TurnBatcher(talk, vocabulary, [], context).batch(np.arange(len(talk))))
    graph = model.knowledge and plain_ket.dense_graph(model.knowledge)
    plain = plain_ket.logits(model, graph, plain_ket.padded_windows(talk, vocabulary, context, 15))
    torch.testing.assert_close(ours, plain)
    a, b = (torch.autograd.grad(x.square().sum(), list(model.parameters())) for x in (ours, plain))
    torch.testing.assert_close(
        [g.to_dense() for g in a], [g.to_dense() for g in b], atol=1e-4, rtol=1e-3
    )


def test_the_figures_show_the_last_turns_window_and_real_concepts(talk_task, variants):
    model, dialogue = (
        model_of(talk_task, variants["ket-context-3"]),
        dialogues_of([TALK]).dialogues[0],
    )
    seen = attended(model, talk_task.vocabulary, dialogue)
    assert [*seen.context, seen.response] == [turn.words for turn in dialogue[-4:]]
    assert seen.context_weights.shape == (5, 10)
    np.testing.assert_allclose(seen.context_weights.sum(axis=1), 1, rtol=1e-5)
    assert seen.concepts["puppy"] == [("love", 1.0)]
    assert {concept for concept, _ in seen.concepts["miss"]} == {"lonely", "gone"}


def test_the_context_vector_by_hand():
    words = Tokens.of([np.zeros(4, int), np.zeros(1, int), np.zeros(2, int)])
    turns = Tokens.of([np.zeros(2, int), np.zeros(1, int)])
    t = torch.tensor([1.0, 4, 2, 3, -5, 6, 8])[:, None]
    first = (10 / 4 + (4 + 4 + 3) / 3 + (4 + 4) / 2) / 3
    expected = torch.tensor([[(first - 5) / 2], [(7 + 8 + 8) / 3]])
    torch.testing.assert_close(context_vector(t, words, turns), expected)


def test_the_text_cnn_equals_a_convolution_of_each_text():
    cnn, lengths = TextCNN(3, 2), [6, 1, 3]
    x = torch.randn(10, 3)
    found = cnn(x, Tokens.of([np.zeros(n, int) for n in lengths]))
    for text, row in zip(x.split(lengths), found, strict=True):
        pooled = []
        for size, layer in zip((3, 4, 5), cnn.filters, strict=True):
            padded, kernel = (
                torch.cat([text, torch.zeros(size - 1, 3)]).T,
                layer.weight.view(2, size, 3).mT,
            )
            pooled.append(torch.conv1d(padded, kernel, layer.bias).relu().amax(dim=1))
        torch.testing.assert_close(row, torch.cat(pooled))


def test_dialogue_rnn_follows_its_equations(talk_task, variants):
    model, speakers = model_of(talk_task, variants["dialogue-rnn"]), [0, 1, 0, 2, 1]
    u, zero = torch.randn(5, 12), torch.zeros(12)
    g, q, e = [], [zero] * 3, [zero]
    for u_t, who in zip(u, speakers, strict=True):
        c = (torch.stack(g) @ model.W_alpha(u_t)).softmax(0) @ torch.stack(g) if g else zero
        g.append(model.dialogue(torch.cat([u_t, q[who]]), g[-1] if g else zero))
        q[who] = model.party(torch.cat([u_t, c]), q[who])
        e.append(model.emotion(q[who], e[-1]))
    found = model.in_context(u[None], Tokens.of([np.array(speakers)]), max(speakers) + 1)
    torch.testing.assert_close(found[0], torch.stack(e[1:]))


@pytest.mark.parametrize("name", VARIANTS)
def test_an_answer_depends_on_no_later_turn_other_dialogue_padding_or_batch(
    talk_task, variants, name
):
    model = model_of(talk_task, variants[name])
    longer = [("Z", "cake and party " * 9), ("Y", "")] * 6
    together = talk_task.predict(model, dialogues_of([longer, TALK, TALK[::-1]]))[12:21]
    alone = [talk_task.predict(model, dialogues_of([TALK[: k + 1]]))[-1] for k in range(9)]
    np.testing.assert_allclose(together, alone, atol=1e-5)


@pytest.mark.parametrize("name", VARIANTS)
def test_an_answer_depends_on_exactly_the_turns_that_its_model_reads(talk_task, variants, name):
    model = model_of(talk_task, variants[name])
    reach = getattr(model.settings, "context", {"cnn": 0, "words-lr": 1}.get(name, 8))
    changed = [[*TALK[:k], (TALK[k][0], "I hate the bicycle"), *TALK[k + 1 :]] for k in range(9)]
    last = [talk_task.predict(model, dialogues_of([talk]))[-1] for talk in [TALK, *changed]]
    moved = [abs(answer - last[0]).max() > 3e-7 for answer in last[1:]]
    assert moved == [8 - k <= reach for k in range(9)]


@pytest.mark.parametrize("name", NETWORKS)
def test_every_parameter_gets_a_gradient(talk_task, variants, name):
    model, batcher = model_of(talk_task, variants[name]), talk_task.batcher(variants[name])
    model.loss(batcher.batch(np.arange(len(batcher)))).backward()
    assert [
        n for n, p in model.named_parameters() if p.grad is None or not p.grad.to_dense().any()
    ] == []


@pytest.mark.parametrize("name", ABLATIONS)
def test_an_ablation_changes_one_setting(name):
    main = VARIANTS["ket"]
    assert len(asdict(VARIANTS[name].settings).items() - asdict(main.settings).items()) == 1
    assert replace(VARIANTS[name], settings=main.settings) == main


@pytest.mark.parametrize(
    "name", ["words-lr", "ket", "ket-no-knowledge", "clstm", "dialogue-rnn", "bert"]
)
def test_a_saved_model_predicts_a_shuffled_file_in_its_order(
    talk_task, variants, splits, name, tmp_path, cache
):
    fit = fit_one(talk_task, name, variants[name], 0, CPU)
    expected = talk_task.predict(fit.model(), splits.test)
    fit.save(tmp_path / "model")
    shutil.rmtree(cache)
    rows = pd.read_csv(SAMPLES / "dialogues/test.csv").sample(frac=1, random_state=0)
    rows.drop(columns="Emotion").to_csv(tmp_path / "new.csv", index=False)
    model = msa_lib.load(tmp_path / "model", precision="float32")
    table = model.predict_file(tmp_path / "new.csv")
    assert table.Utterance.tolist() == rows.Utterance.tolist()
    np.testing.assert_allclose(table.filter(like="p_"), expected[rows.index], atol=1e-5)
    assert model.predict([["Hello", ("B", "Me too.")], []]).dialogue_id.tolist() == [1, 1]
    assert model.predict([]).shape == (0, 8)


@pytest.mark.parametrize(
    "wrong", ["text", ["a turn"], [("A", "a turn")], [[3]], [[("a", "b", "c")]]]
)
def test_input_that_is_no_list_of_dialogues_is_refused(wrong):
    with pytest.raises(DataError, match="dialogue 1"):
        dialogues_of(wrong)


def test_ket_learns_an_emotion_that_only_the_context_shows(talk_task, variants, splits):
    test = splits.test
    echoes = np.isin(test.texts, ["Me too.", "I feel the same."])
    right = {}
    for name in ("ket", "ket-no-context"):
        variant = variants[name].with_settings(d=32, dropout=0.0)
        variant = variant.with_recipe(epochs=15, patience=15, batch_size=16, learning_rate=5e-3)
        found = talk_task.predict(fit_one(talk_task, name, variant, 0, CPU).model(), test)
        right[name] = (np.take(talk_task.labels, found.argmax(axis=1)) == test.label_names)[
            echoes
        ].mean()
    assert right["ket"] > right["ket-no-context"] + 0.2


def test_other_knowledge_never_reuses_a_fit(talk_task, variants, splits):
    links, norms = talk_task.knowledge.links, talk_task.knowledge.norms
    for knowledge in (Knowledge({}, norms), Knowledge(links, norms | {"cake": (0.0, 0.0)})):
        other = DialogueTask(splits.train, splits.validation, knowledge)
        assert other.other_inputs(variants["ket"]) != talk_task.other_inputs(variants["ket"])
        assert np.isfinite(other.predict(model_of(other, variants["ket"]), splits.test)).all()


@given(
    st.lists(
        st.lists(st.tuples(st.integers(1, 4), st.booleans()), min_size=1, max_size=5),
        min_size=1,
        max_size=4,
    ),
    st.none() | st.integers(0, 3),
)
def test_batches_hold_each_example_once_with_its_own_context(shape, context):
    def turn(d, k, size, is_scored):
        return Turn(f"d{d}t{k} " * size, label=f"{d}{k}" if is_scored else None)

    talk = Dialogues(
        tuple(tuple(turn(d, k, *t) for k, t in enumerate(ts)) for d, ts in enumerate(shape))
    )
    vocabulary = Vocabulary.of(word for turn in talk.turns for word in turn.words)
    batcher, seen = TurnBatcher(talk, vocabulary, talk.label_names, context), []
    for indices in filter(len, np.array_split(np.arange(len(batcher))[::-1], 2)):
        batch = batcher.batch(indices)
        words = np.take(vocabulary.words, batch.words.ids - 1)
        for row, (target, place) in enumerate(
            zip(batch.targets, batch.places.tolist(), strict=True)
        ):
            d, k = map(int, talk.label_names[place])
            assert words[batch.words.padded[target, 0]] == f"d{d}t{k}"
            assert batch.labels[row] == place
            before = talk.dialogues[d][max(k - (context or 0), 0) : k]
            if context is not None:
                found = [words[index] for index in batch.context[row] if index >= 0]
                assert found == [word for turn in before for word in turn.words]
            seen.append(place)
    assert sorted(seen) == list(range(len(talk)))


def test_the_encoder_loses_the_oldest_context_and_never_the_response(tiny_encoder):
    coder = TextCoder.of(tiny_encoder)
    batch = WindowBatcher(dialogues_of([["soup " * 200, "good tea"]]), coder, [], 2).batch(
        np.arange(2)
    )
    assert batch.tokens.mask.sum(dim=1).tolist() == [coder.max_tokens] * 2
    response = batch.response[batch.tokens.text_of[batch.response] == 1]
    assert batch.tokens.ids[response].tolist() == coder.pieces(["good tea"])[0].ids[1:].tolist()


def test_class_weights_by_hand():
    np.testing.assert_allclose(example_weights(np.array([0, 0, 0, 1]), 1), [2 / 3] * 3 + [2])


def test_the_exam_equals_scikit_learn_with_and_without_repeated_dialogues():
    def talk(*rows):
        made = [tuple(Turn(text, label=label) for label in labels.split()) for text, labels in rows]
        return Dialogues(tuple(made), "micro_f1_emotions")

    train = talk(("Old one", "neutral joy anger"), ("x", "neutral"))
    test = talk(("old  ONE", "joy joy neutral"), ("new", "neutral anger fear joy"))
    guess, exam = np.array([1, 1, 2, 0, 0, 0, 2]), Exam(Splits(train, train, test))
    scores = exam.scores({("fit", 0): {"classes": guess}})
    found = {name: measure.value / 100 for name, measure in scores["fit"][0].items()}
    gold, names = test.label_names, np.take(["anger", "joy", "neutral"], guess)
    micro = {"labels": ["anger", "fear", "joy"], "average": "micro"}
    assert found["weighted_f1"] == pytest.approx(f1_score(gold, names, average="weighted"))
    assert found["own_f1"] == pytest.approx(f1_score(gold, names, **micro))
    assert found["own_f1_new"] == pytest.approx(f1_score(gold[3:], names[3:], **micro))
    assert exam.cases() == {"dialogues": 2, "new_dialogues": 1}
    assert scores["majority"][0]["own_f1"].value == 0 < scores["best-constant"][0]["own_f1"].value
