"""What a pipeline is made of. The sizes and rates are those of the authors' code."""

from dataclasses import dataclass, replace
from typing import Literal

Kind = Literal["extractor", "logistic", "uni-svm", "h-lstm", "sc-lstm", "bc-lstm", "bc-gru"]


@dataclass(frozen=True)
class PipelineSettings:
    kind: Kind = "bc-lstm"
    modalities: str = "tav"
    trained: str = ""  # the modalities whose stage 1 is trained here, not read from the data
    hierarchical: bool = True
    shuffle: Literal["within", "across"] | None = None  # a control: utterances out of place
    vectors: str | None = "glove"  # for the text CNN; None: the data's own
    hidden: int = 300
    dropout: float = 0.9
    # For one modality, and for several fused.
    input_dropout: float = 0.6
    fused_input_dropout: float = 0.4
    dense: int = 100
    fused_dense: int = 500

    @property
    def has_context(self) -> bool:
        return self.kind not in ("extractor", "logistic", "uni-svm")

    @property
    def has_trained_parts(self) -> bool:
        return bool(self.trained)

    def part(self, letter: str) -> "PipelineSettings | None":
        """What gives this modality's input, unless the data does."""
        trained = letter if letter in self.trained else ""
        if self.has_context and self.hierarchical and len(self.modalities) > 1:
            return replace(self, modalities=letter, trained=trained)
        if trained and self.kind != "extractor":
            return PipelineSettings("extractor", letter, letter, vectors=self.vectors)
        return None
