import io

import pytest

from pivotmt.core.settings.files import FileSettings
from pivotmt.formats import open_document


@pytest.fixture(scope="session")
def opened(tmp_path_factory):
    """Save text or bytes under a name, and open that as a document."""
    folder = tmp_path_factory.mktemp("documents")

    def open_saved(name, content, language="deu_Latn", **settings):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return open_document(folder / name, FileSettings(**settings), language)

    return open_saved


@pytest.fixture(scope="session")
def rewritten():
    """A document's output when `change` is its translator."""

    def rewrite(document, change=str.upper):
        out = io.BytesIO()
        document.write(map(change, document.segments()), out)
        return out.getvalue().decode()

    return rewrite
