"""The drawn scene, for the demo and for tests."""

from edge.sources.scene.render import Hand, Person, Scene

__all__ = ["Hand", "Person", "Scene"]
