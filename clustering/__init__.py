"""Pure computation: pages to terms, terms to clusters, clusters to labels and items."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clustering.methods.two_phase import TwoPhaseClustering

__all__ = ["TwoPhaseClustering"]


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, and reading text does not need it.
    if name == "TwoPhaseClustering":
        from clustering.methods.two_phase import TwoPhaseClustering

        return TwoPhaseClustering
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
