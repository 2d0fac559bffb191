"""Turn long documents into a knowledge graph with a language model, and measure naming drift."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
