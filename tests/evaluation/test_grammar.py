import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

import language_tool_python
import pytest

from textattack_hydra.errors import SetupError
from textattack_hydra.evaluation.grammar import HARPER_FORM_RULES, open_checker

MATCH = {
    "message": "Use an.",
    "replacements": [{"value": "an"}],
    "offset": 0,
    "length": 1,
    "context": {"text": "a apple", "offset": 0, "length": 1},
    "rule": {"id": "EN_A_VS_AN", "issueType": "misspelling", "category": {"id": "MISC"}},
}


class StandIn(BaseHTTPRequestHandler):
    """The two routes of LanguageTool's HTTP API that a client uses, with one rule."""

    def do_GET(self):
        self.answer("/v2/languages", [{"name": "English (US)", "code": "en", "longCode": "en-US"}])

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.answer("/v2/check", {"matches": [MATCH] * form["text"][0].count("a apple")})

    def answer(self, route, body):
        if self.path != route:
            self.send_error(404)
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def address():
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_harper_names_the_rule_behind_each_error():
    with open_checker("harper") as checker:
        assert checker.errors("She has an apple.") == []
        rules = checker.errors("She have a apple and a orange, and she runned homme.")
    assert [rule for rule in rules if rule not in HARPER_FORM_RULES] == ["SpellCheck"]
    assert rules.count("AnA") == 2
    assert {"PronounVerbAgreement", "RegularIrregulars"} < set(rules)


def test_a_languagetool_server_is_asked_and_named_without_its_password(address):
    with open_checker(f"http://me:secret@{address}") as checker:
        assert checker.errors("a apple & a apple") == ["EN_A_VS_AN"] * 2
        assert checker.name == f"LanguageTool at {address}"


def test_a_wrong_address_is_explained(address):
    with pytest.raises(SetupError, match="without /v2/check"), open_checker(f"http://{address}/v2/check"):
        pass


def test_a_missing_java_is_an_error_and_no_reason_to_switch_checkers(monkeypatch):
    def without_java(*_, **__):
        raise ModuleNotFoundError("No java install detected.")

    monkeypatch.setattr(language_tool_python, "LanguageTool", without_java)
    with pytest.raises(SetupError, match="No java install"), open_checker("languagetool"):
        pass


def test_an_unknown_checker_is_refused():
    with pytest.raises(SetupError, match="Choose harper"):
        open_checker("word")
