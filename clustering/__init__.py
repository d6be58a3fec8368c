"""Pure computation: pages to terms, terms to clusters, clusters to labels and items."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clustering.methods.attributes import AttributeClustering
    from clustering.methods.leader import LeaderClustering
    from clustering.methods.topic_nmf import TopicNMFClustering
    from clustering.methods.two_phase import TwoPhaseClustering

__all__ = ["AttributeClustering", "LeaderClustering", "TopicNMFClustering", "TwoPhaseClustering"]
_MODULES = dict(zip(__all__, ("attributes", "leader", "topic_nmf", "two_phase"), strict=True))


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, and reading text does not need it.
    if name in _MODULES:
        return getattr(import_module(f"clustering.methods.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
