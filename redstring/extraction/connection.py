"""From what a user gives as `model=` to a run that is ready to read."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from ..errors import InputError
from ..limiter import CallLimiter
from ..models.base import Server
from ..models.cache import open_cache
from ..models.caller import Caller
from ..models.local import LocalModel
from ..settings import Settings
from .chat_extractor import ChatExtractor
from .extractor import AnyModel, Extractor, Run

ONE_AT_A_TIME = ("ollama", "rules", "function")


def check_model(model: AnyModel | None, settings: Settings) -> None:
    """Refuse a model that cannot be used with these settings, before anything is opened."""
    if not isinstance(model, AnyModel | None):
        advice = "wrap it in FunctionModel or ChatModel" if callable(model) else "use LocalModel(), say"
        raise InputError(f"model must be one of redstring's models, not {type(model).__name__}: {advice}")
    if settings.judge and isinstance(model, Extractor):
        raise InputError(f"the judge needs a language model, and {type(model).__name__} is none")


def slots_of(server: Server) -> int:
    """What `concurrency="auto"` means on this server."""
    return server.slots or (1 if server.kind in ONE_AT_A_TIME else 8)


@asynccontextmanager
async def connect(model: AnyModel | None, settings: Settings) -> AsyncIterator[Run]:
    """Reach the model, or start the local one if there is none, and open the cache."""
    check_model(model, settings)
    async with AsyncExitStack() as stack:
        model = model or stack.enter_context(LocalModel())
        if isinstance(model, Extractor):
            extractor = model
        else:
            extractor = ChatExtractor(await stack.enter_async_context(model.session()))
        server = extractor.describe()
        settings = settings.resolved(slots_of(server))
        cache = None
        if server.identity and extractor.uses_cache:
            cache = await stack.enter_async_context(open_cache(settings.cache))
        limiter = settings.limiter or CallLimiter(settings.concurrency)
        yield Run(model, extractor, server, settings, Caller(limiter, cache))
