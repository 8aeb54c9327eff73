"""What the layers share: when PyG's own message passing has to run, and what is kept of a graph."""

from collections.abc import Callable, Hashable
from typing import Any, ClassVar, TypeVar

import torch
from torch_geometric.nn import MessagePassing

from ..torch._kept import is_capturing, is_eager, own, own_form, record_of

Self = TypeVar("Self", bound="Passing")
Size = tuple[int | None, int | None] | None

_STEPS = ("message", "aggregate", "update", "edge_update")
_HOOKS = [
    f"_{step}_forward{when}_hooks"
    for step in ("propagate", "message", "aggregate", "edge_update")
    for when in ("", "_pre")
]
_DTYPES = (torch.float32, torch.float64, torch.float16, torch.bfloat16)


class Passing(MessagePassing):
    """Stands before one of PyG's layers among a class's bases."""

    _keeps_steps: ClassVar[bool] = True
    """False for a user's subclass that passes other messages."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        original = next(
            (base for base in cls.__mro__ if base.__module__.startswith("torch_geometric")),
            MessagePassing,
        )
        cls._keeps_steps = all(getattr(cls, step) is getattr(original, step) for step in _STEPS)
        # PyG goes back and forth between these two when it explains a model.
        cls._orig_propagate = cls._jinja_propagate = cls.propagate

    def _set_jittable_templates(self, raise_on_error: bool = False) -> None:
        """PyG would put generated code in the place of `propagate`."""

    def is_plain(self, edge_index: object, x: torch.Tensor | None = None) -> bool:
        """Whether nothing needs PyG's own way."""
        if not is_list_of_edges(edge_index) or not self._keeps_steps or self._explain:
            return False
        if x is not None and (
            x.dtype not in _DTYPES
            or x.layout != torch.strided
            or x.device.type not in ("cpu", "cuda")
        ):
            return False
        return self.flow == "source_to_target" and not any(getattr(self, hooks) for hooks in _HOOKS)

    def for_pyg(self, given: dict[str, Any]) -> dict[str, Any]:
        """The arguments for which PyG's plain message passing does what its generated code does.

        That takes the senders from the first of a pair, whichever way the messages flow.
        """
        if self.flow == "source_to_target" or self._explain:
            return given
        return {key: x[::-1] if isinstance(x, tuple | list) else x for key, x in given.items()}

    def without(self: Self, **options: object) -> Self:
        """This very layer but for some options, whose work has been done."""
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self), **options)
        return twin


def is_list_of_edges(edge_index: Any) -> bool:
    if not isinstance(edge_index, torch.Tensor) or hasattr(edge_index, "sparse_size"):
        return False
    return (
        edge_index.layout == torch.strided
        and edge_index.dtype in (torch.int32, torch.int64)
        and edge_index.dim() == 2
    )


def graph_of(
    edge_index: torch.Tensor,
    size: Size,
    sources: torch.Tensor,
    targets: torch.Tensor | None,
    dim: int = 0,
) -> tuple[torch.Tensor, int, int] | None:
    """The first arguments of an operator. None leaves the step to PyG.

    That refuses sizes that do not fit. In a CUDA graph it reads the caller's edges at each replay.
    """
    if is_eager() and is_capturing(edge_index.device) and record_of(edge_index) is None:
        return None
    columns = sources.shape[dim]
    given_columns, rows = (None, None) if size is None else size
    if given_columns is not None and given_columns != columns:
        return None
    if targets is not None and rows is not None and rows != targets.shape[dim]:
        return None
    if rows is None:
        rows = columns if targets is None else targets.shape[dim]
    return own_form(edge_index)[0] if is_eager() else edge_index, rows, columns


def derived(
    edge_index: torch.Tensor, key: Hashable, make: Callable[[torch.Tensor], tuple[Any, ...]]
) -> tuple[Any, ...]:
    """What `make` gives for these edges. All layers share it, while the edges stay the same."""
    edges, record = own_form(edge_index)
    return record.get(
        key, edges.device, lambda: tuple(None if x is None else own(x.clone()) for x in make(edges))
    )
