"""The application: its routes, behind the gate."""

from fastapi import FastAPI

from . import deepl, libretranslate
from .gate import Gate
from .pages.routes import add_pages
from .refusals import EXPECTED, reply_to_error
from .service import Service


def build_app(service: Service) -> FastAPI:
    # FastAPI's own pages of documentation load their scripts from another site.
    app = FastAPI(openapi_url=None, exception_handlers=dict.fromkeys(EXPECTED, reply_to_error))
    app.state.service = service
    app.add_middleware(Gate, has_key=service.key is not None)
    app.include_router(libretranslate.router)
    app.include_router(deepl.router)
    add_pages(app)
    return app
