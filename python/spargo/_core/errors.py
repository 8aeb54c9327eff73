"""Says which argument an error is about."""

from types import TracebackType


class Blame:
    """Within `with Blame("argument 'x'")`, a refusal's message starts with that."""

    __slots__ = ("_subject",)

    def __init__(self, subject: str) -> None:
        self._subject = subject

    def __enter__(self) -> None:
        pass

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is not None and kind in (
            TypeError,
            ValueError,
            NotImplementedError,
            OverflowError,
            DoesNotFit,
        ):
            error.args = (f"{self._subject}: {error}",)


class DoesNotFit(OverflowError, TypeError):
    """NumPy's error for an integer outside a dtype's range, and Spargo's for any bad argument."""
