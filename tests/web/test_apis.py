"""What clients send that we cannot run here, such as Weblate and Mastodon, and our own fields."""

import io
import zipfile

import httpx
import polib
import pytest

import pivotmt
from pivotmt.core.languages import CODES
from pivotmt.web.languages import public_code, read_language

GERMAN, FRENCH = "Ein Hund läuft über die Wiese.", "Un chien & un pré."
ENGLISH = "The children are playing in the garden."


def translate(server, q, **fields):
    reply = server.client.post("/translate", json={"q": q, "source": "de", "target": "fr"} | fields)
    assert reply.status_code == 200, reply.text
    return reply.json()


def upload(server, name, content, **fields):
    fields = {"source": "de", "target": "fr"} | fields
    return server.client.post("/translate_file", data=fields, files={"file": (name, content)})


def test_a_list_makes_every_field_a_list(server):
    reply = translate(server, [GERMAN, "", " 42 "], source="auto", api_key=None, alternatives=2)
    assert reply["translatedText"] == [FRENCH, "", " 42 "]
    assert [one["language"] for one in reply["detectedLanguage"]] == ["de"] * 3
    assert reply["flags"] == reply["alternatives"] == [[], [], []]
    assert set(translate(server, GERMAN)) == {"translatedText", "flags", "confidence"}
    assert translate(server, GERMAN, target="fr-CA")["translatedText"] == "Un chien du Québec."


def test_a_form_may_leave_its_letters_unescaped_as_curl_does(server):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    form = f"source=de&target=fr&q={GERMAN}"
    assert FRENCH in server.client.post("/translate", content=form.encode(), headers=headers).text
    reply = server.client.post("/translate", content=form.encode("cp1252"), headers=headers)
    assert reply.json() == {"error": "The form is not valid UTF-8."}


def test_html_keeps_its_markup_and_its_entities(server):
    page = '<p title="">{}</p><pre>a &lt; b</pre>'
    reply = translate(server, [page.format(GERMAN), GERMAN], format="html", source="auto")
    escaped = "Un chien &amp; un pré."
    assert reply["translatedText"] == [page.format(escaped), escaped]


def test_line_breaks_stay_in_a_short_text_and_in_a_long_one(server):
    for count in (2, 400):
        text = "\n\n".join([GERMAN] * count)
        assert translate(server, text)["translatedText"] == text.replace(GERMAN, FRENCH)


def test_text_that_needs_no_translation_comes_back(server):
    assert translate(server, GERMAN, source="auto", target="de")["translatedText"] == GERMAN
    assert translate(server, "42 🙂", source="auto")["translatedText"] == "42 🙂"


def test_deepl_detects_each_texts_language(server):
    form = {"text": [GERMAN, ENGLISH, GERMAN], "target_lang": "fr"}
    results = server.client.post("/v2/translate", data=form).json()["translations"]
    assert [one["text"] for one in results] == [FRENCH, "Les enfants jouent.", FRENCH]
    assert [one["detected_source_language"] for one in results] == ["DE", "EN", "DE"]


def test_alternatives_and_details_come_from_the_paths(serve, mini):
    server = serve(model=mini, effort="high", beam=2)
    text = "Zwei Arbeiter in gelben Westen reparieren am Abend eine alte Brücke."
    reply = translate(server, text, target="cs", alternatives=2, details=True)
    [sentence] = reply["segments"][0]["sentences"]
    others = {one["text"] for one in sentence["candidates"]} - {reply["translatedText"]}
    assert 1 <= len(reply["alternatives"]) <= 2 and set(reply["alternatives"]) <= others, reply
    assert 0 < reply["confidence"] <= 1 and any(one["via"] for one in sentence["candidates"])


def test_a_file_comes_back_as_a_run_writes_it(server, write, tmp_path):
    catalog = write("app.po", [f'msgid "{GERMAN}"', 'msgstr ""', "", 'msgid "Hund"', 'msgstr ""'])
    reply = upload(server, "../../ordner/grüße.po", catalog.read_bytes(), source="auto").json()
    download = httpx.get(reply["translatedFileUrl"], trust_env=False)
    assert download.headers["content-disposition"].endswith("''gr%C3%BC%C3%9Fe.fr.po")
    remembered, made = polib.pofile(download.text)
    assert (remembered.msgstr, remembered.fuzzy, made.fuzzy) == (FRENCH, False, True)
    settings = server.service.settings.model_dump(exclude_unset=True)
    assert download.text == pivotmt.translate(catalog, source="de", target="fr", **settings).text
    assert server.client.get("/download_file/unknown/app.po").status_code == 404


def test_a_bad_file_is_refused_under_its_own_name(server):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as file:
        file.writestr("a", "b")
    for name, content in [("a.docx", archive.getvalue()), ("a.json", b"{"), ("a.exe", b"MZ")]:
        reply = upload(server, name, content)
        assert reply.status_code == 400 and reply.json()["error"].startswith(name)


def test_bad_requests_are_refused_in_each_apis_form(server):
    good = {"q": "Hund", "source": "de", "target": "fr"}
    changes = [{"q": ""}, {"q": []}, {"q": [1]}, {"q": None}, {"format": "pdf"}, {"target": "xx"}]
    changes += [{"target": "ja"}, {"target": "../x"}, {"alternatives": -1}]
    bodies = [{"json": good | change} for change in changes]
    bodies += [{"content": one} for one in (b"{", b"[]", b"\xff", b'{"q": "\\ud800"}', b"[" * 9999)]
    bodies += [{"content": b"x", "headers": {"content-type": "multipart/form-data; boundary=b"}}]
    for body in bodies:
        reply = server.client.post("/translate", **body)
        assert (reply.status_code, list(reply.json())) == (400, ["error"]), body
    reply = server.client.post("/v2/translate", json={"text": ["Hund"]})
    assert reply.json() == {"message": "The request lacks `target_lang`."}


def test_every_listed_code_is_read_as_its_language():
    assert [read_language(public_code(code)).code for code in CODES] == list(CODES)
    codes = [read_language(one).code for one in ("zh", "zt", "ZH-HANS", "pb")]
    assert codes == ["zho_Hans", "zho_Hant", "zho_Hans", "por_Latn"]


def test_settings_that_no_request_could_use_are_refused_at_the_start(serve):
    with pytest.raises(pivotmt.InputError, match="jpn_Jpan"):
        serve(strategy="pivot:ja")


def test_each_xml_element_with_text_is_translated_apart(serve, stand_in):
    xml = '<?xml version="1.0"?>\n<a><b>{0}Cat</b><code>{0}Dog &amp; <i>fox</i></code>\n'
    xml += "<b><![CDATA[{0}Hen]]></b><x>Kept</x></a>"
    fields = {"source_lang": "en", "target_lang": "de", "tag_handling": "xml", "ignore_tags": "x"}
    reply = serve().client.post("/v2/translate", json=fields | {"text": xml.format("")})
    assert reply.json()["translations"][0]["text"] == xml.format("Ωdea ")
