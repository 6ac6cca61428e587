import pytest

MEMORY = [
    "source_language,target_language,source,translation",
    "de,fr,Ein Hund läuft über die Wiese.,Un chien & un pré.",
    "de,fr-CA,Ein Hund läuft über die Wiese.,Un chien du Québec.",
    "en,fr,The children are playing in the garden.,Les enfants jouent.",
]


@pytest.fixture
def server(serve, write, monkeypatch):
    """A quick server, whose memory gives a few sentences a known translation."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return serve(memory=write("memory.csv", MEMORY), strategy="direct", beam=1)
