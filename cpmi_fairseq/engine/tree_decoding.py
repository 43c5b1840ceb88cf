"""What the tuned steppers' decodings share: computing the nodes that a tree of prefixes lacks."""

from abc import ABC, abstractmethod

from torch import Tensor

from cpmi_fairseq.engine.attention import Attention, Shape
from cpmi_fairseq.engine.linear import Linear
from cpmi_fairseq.engine.prefix_tree import Nodes, surviving_documents


class TreeDecoding(ABC):
    def __init__(
        self,
        attention: Attention,
        shape: Shape,
        documents: int,
        beam: int,
        project: Linear,
        vocabulary_size: int,
    ) -> None:
        self.cache = attention.prefix_cache(shape, documents, beam)
        self.vocabulary_size = vocabulary_size
        self._rows, self._beam, self._project = documents * beam, beam, project

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Tensor:
        nodes, last_node = self.cache.extend(tokens, rows)
        return self._project(self._hidden_states(nodes)[last_node])

    def last_steps(self, tokens: Tensor, count: int) -> Tensor:
        """Logits after each of the last `count` tokens of the only row. They must be new."""
        nodes, _ = self.cache.extend(tokens, None)
        return self._project(self._hidden_states(nodes)[-count:])

    def reorder(self, order: Tensor) -> None:
        self.cache.reorder(order)
        if len(order) < self._rows:
            self._keep(surviving_documents(order, self._beam))
        self._rows = len(order)

    @abstractmethod
    def _hidden_states(self, nodes: Nodes) -> Tensor:
        """[nodes, width], with `self.cache.attend` as the self-attention."""

    @abstractmethod
    def _keep(self, documents: list[int]) -> None:
        """Forget the other documents."""
