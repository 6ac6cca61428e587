"""Other people's clients, unchanged, against our own server."""

from urllib.error import HTTPError

import deepl
import pytest
from deep_translator import LibreTranslator
from deep_translator.exceptions import AuthorizationException
from libretranslatepy import LibreTranslateAPI

GERMAN, FRENCH = "Ein Hund läuft über die Wiese.", "Un chien & un pré."


def own_translation(server, text, target="fr"):
    return server.service.translator.translate(text, source="de", target=target).text


def test_libretranslatepy(server):
    client = LibreTranslateAPI(server.url, server.key)
    assert client.translate(GERMAN, "de", "fr") == client.translate(GERMAN, "auto", "FR") == FRENCH
    assert client.translate("Eine Katze.", "de", "fr") == own_translation(server, "Eine Katze.")
    [detected] = client.detect(GERMAN)
    assert detected["language"] == "de" and 50 < detected["confidence"] <= 100
    german = next(one for one in client.languages() if one["code"] == "de")
    assert german["name"] == "German" and {"en", "fr"} <= set(german["targets"])
    for key, status in [("wrong", 403), (None, 400)]:
        with pytest.raises(HTTPError) as refused:
            LibreTranslateAPI(server.url, key).translate(GERMAN, "de", "fr")
        assert refused.value.code == status


def test_deep_translator(server):
    def client(key):
        return LibreTranslator("de", "fr", api_key=key, custom_url=f"{server.url}/")

    assert client(server.key).translate_batch([GERMAN, GERMAN]) == [FRENCH, FRENCH]
    with pytest.raises(AuthorizationException):
        client("wrong").translate(GERMAN)


def test_deepl(server):
    client = deepl.DeepLClient(server.key, server_url=server.url)
    result = client.translate_text(GERMAN, target_lang="FR")
    assert (result.text, result.detected_source_lang) == (FRENCH, "DE")
    assert result.billed_characters == client.get_usage().character.count == len(GERMAN)
    assert not client.get_usage().any_limit_reached
    texts = ["Eine Katze.", "", "Ein Haus."]
    results = client.translate_text(texts, source_lang="de", target_lang="EN-GB")
    assert [one.text for one in results] == [own_translation(server, t, "en") for t in texts]
    assert "DE" in [one.code for one in client.get_source_languages()]
    assert {"EN-GB", "FR"} <= {one.code for one in client.get_target_languages()}

    tagged = f'<p>{GERMAN}</p><p><x id="1">Ein Name</x></p>'
    result = client.translate_text(tagged, target_lang="FR", tag_handling="xml", ignore_tags="x")
    assert result.text == '<p>Un chien &amp; un pré.</p><p><x id="1">Ein Name</x></p>'

    with pytest.raises(deepl.DeepLException, match="glossary_id` is not supported"):
        client.translate_text(GERMAN, source_lang="DE", target_lang="FR", glossary="mine")
    with pytest.raises(deepl.AuthorizationException):
        deepl.DeepLClient("wrong", server_url=server.url).get_usage()
