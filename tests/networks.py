"""Every network of the book, on its sample."""

from msa_lib.data.datasets import load_dataset
from msa_lib.papers import absa, aobert, bclstm, ket, mctn, modern, rntn
from msa_lib.papers.absa.task import AspectTask
from msa_lib.papers.aobert.task import PieceTask
from msa_lib.papers.bclstm.task import VideoTask
from msa_lib.papers.ket.knowledge import load_knowledge
from msa_lib.papers.ket.task import DialogueTask
from msa_lib.papers.mctn.task import StreamTask
from msa_lib.papers.modern.task import TargetTask
from msa_lib.papers.rntn.task import TreeTask
from tests.helpers import word_aligned

NAMES = {
    (rntn, "trees"): "vecavg rnn mv-rnn rntn rntn-adagrad",
    (absa, "aspects"): "bilstm asgcn-left pwcn-left rgat-left roberta-mlp roberta-asgcn-left",
    (
        ket,
        "dialogues",
    ): "ket ket-whole-vocabulary cnn clstm cnn-clstm dialogue-rnn bert",
    (bclstm, "utterances"): "h-lstm-a sc-lstm-a bc-lstm",
    (mctn, "utterances"): "mctn mctn-g-tv-a ef-lstm tfn lmf mfn",
    (aobert, "utterances"): "aobert aobert-early bert-text",
    (modern, "utterances"): "modern",
    (modern, "dialogues"): "modern-text",
}
NETWORKS = {name: where for where, names in NAMES.items() for name in names.split()}


def task_and_variant(name, encoder, device):
    chapter, kind = NETWORKS[name]
    splits, variant = load_dataset("sample", kind), chapter.PAPER.variants_for("sample")[name]
    splits = word_aligned(splits) if chapter in (mctn, aobert) else splits
    if getattr(variant.settings, "encoder", None):
        variant = variant.with_settings(encoder=encoder)
    if chapter is modern:
        variant = variant.with_settings(trained_layers=2)
    if chapter is bclstm:
        variant = bclstm.variants.suited_to(splits, {name: variant})[name]
    make, *more = {
        rntn: [TreeTask],
        absa: [AspectTask, {}, device],
        ket: [DialogueTask, kind == "dialogues" and load_knowledge("sample", splits.train)],
        bclstm: [VideoTask, device],
        mctn: [StreamTask],
        aobert: [PieceTask],
        modern: [TargetTask, device],
    }[chapter]
    return make(splits.train, splits.validation, *more), variant
