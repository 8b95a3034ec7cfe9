import html
import json
import logging
import os
import pickle
import subprocess
import sys
import traceback
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from servers import Reply, completion, serve

from textattack_hydra.errors import HydraError, SetupError, VictimError
from textattack_hydra.victims.hosted.credentials import Secrets
from textattack_hydra.victims.hosted.load import open_remote
from textattack_hydra.victims.hosted.options import RemoteOptions

SECRETS = ("header/hunter2+==", "bearer-hunter2", "password-hunter2", "query-hunter2")


@pytest.fixture(autouse=True)
def _environment(monkeypatch):
    monkeypatch.setenv("SERVICE_HEADER", SECRETS[0])
    monkeypatch.setenv("SERVICE_KEY", SECRETS[1] + "\n")


def private(server):
    return server.url.replace("//", f"//ann:{SECRETS[2]}@") + f"/run?v=1&key={SECRETS[3]}"


def test_headers_come_from_the_environment():
    options = RemoteOptions(header=("X-Key=SERVICE_HEADER",), api_key_env="SERVICE_KEY")
    with serve(lambda request: "ok") as server:
        open_remote(server.url, options)(["a"])
    headers = server.requests[0].headers
    assert (headers["X-Key"], headers["Authorization"]) == (SECRETS[0], f"Bearer {SECRETS[1]}")


@pytest.mark.parametrize("chat", [{}, {"chat_model": "small", "classes": ("a", "b")}])
@pytest.mark.parametrize("status", [200, 307, 400, 401, 404, 500])
def test_an_echoed_secret_reaches_no_message_log_repr_or_pickle(status, chat, caplog):
    def echo(request):
        seen = f"{request.path} {request.headers['X-Key']} {request.headers['Authorization']} {SECRETS[2]}"
        return Reply({"label": seen}, status, {"X-Echo": seen, "Location": request.path})

    caplog.set_level(logging.DEBUG)
    with serve(echo) as server:
        victim = open_remote(
            private(server), RemoteOptions(header=("X-Key=SERVICE_HEADER",), retries=0, **chat)
        )
        with pytest.raises(HydraError) as failure:
            victim(["a"])
    shown = f"{traceback.format_exception(failure.value)} {caplog.text} {victim!r} {pickle.dumps(victim)}"
    assert "HTTP Request" in caplog.text
    assert server.requests[0].path.endswith(SECRETS[3])
    assert "hunter2" not in shown
    assert server.requests[0].headers["Authorization"].split()[1] not in shown


KEY = "k7Qp2Xv9Lm4Rt8Wz3Bn6Yc1Hd5Jf0Gs7Ka2Ue9Tx"


@pytest.mark.parametrize("status", [200, 403, 422, 500])
@pytest.mark.parametrize("echoed", [KEY, KEY[:36], KEY[4:], f"{KEY[:18]}...{KEY[-18:]}"])
@pytest.mark.parametrize(
    ("path", "options"),
    [
        (f"/hooks/{KEY}/run", {}),
        (f"/run?code={KEY}", {}),
        ("", {"api_key_env": "LONG_KEY"}),
        ("", {"request_json": json.dumps({"account": [{"id": KEY}]})}),
    ],
)
def test_no_part_of_a_key_is_shown_wherever_it_was_sent(path, options, echoed, status, monkeypatch, caplog):
    def respond(request):
        return "ok" if request.json["text"] == "a" else Reply({"label": f"bad key {echoed}"}, status)

    monkeypatch.setenv("LONG_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    with serve(respond) as server:
        victim = open_remote(server.url + path, RemoteOptions(retries=0, **options))
        answer, error = victim(["a", "b"])
    assert (answer, type(error), server.requests[0].path) == ("ok", VictimError, path or "/")
    assert "bad key [hidden]" in caplog.text
    shown = f"{error} {victim!r} {caplog.text}"
    assert not [start for start in range(len(KEY) - 7) if KEY[start : start + 8] in shown]


def test_a_chat_model_is_asked_at_the_path_with_its_token():
    with serve(lambda request: completion("a")) as server:
        victim = open_remote(f"{server.url}/{KEY}/v1", RemoteOptions(chat_model="small", classes=("a", "b")))
        assert victim(["text"]) == ["a"]
    assert server.requests[0].path == f"/{KEY}/v1/chat/completions"
    assert KEY not in f"{victim!r} {pickle.dumps(victim)}"


def test_classes_that_the_request_names_are_no_secrets():
    options = RemoteOptions(request_json='{"candidate_labels": ["billing_question", "other"]}')
    with serve(lambda request: {"label": "billing_question"}) as server:
        assert open_remote(server.url + "?labels=billing_question,other", options)(["a"]) == [
            "billing_question"
        ]


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.text("ab1 /+=&\"'\\%é<", max_size=8))
def test_a_secret_is_hidden_however_it_is_escaped(middle):
    secret = f"left{middle}right"
    escaped = [secret, quote(secret), quote_plus(secret), html.escape(secret), json.dumps(secret)[1:-1]]
    assert {Secrets(frozenset([secret])).hide(form) for form in escaped} == {"[hidden]"}


def test_a_short_query_value_leaves_class_names_alone():
    with serve(lambda request: {"label": "1"}) as server:
        assert open_remote(server.url + "?v=1")(["a"]) == ["1"]


def test_a_pickled_victim_has_its_secrets_in_a_child_process_only():
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer)(['a']))"
    with serve(lambda request: "ok") as server:
        pickled = pickle.dumps(open_remote(private(server)))
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        child = subprocess.run(
            [sys.executable, "-c", program], input=pickled, capture_output=True, env=environment
        )
        assert child.stdout.strip() == b"['ok']"
        assert server.requests[0].path.endswith(SECRETS[3])
        for name in [name for name in os.environ if name.startswith("HYDRATEXT_URL_")]:
            del os.environ[name]
        with pytest.raises(SetupError, match="did not inherit"):
            pickle.loads(pickled)(["a"])


@pytest.mark.parametrize(
    ("variable", "cause"),
    [("NO_SUCH_KEY", "NO_SUCH_KEY .* not set"), ("hf_hunter2", "not set"), ("TWO_LINES", "line break")],
)
def test_an_unusable_variable_is_refused_without_showing_a_secret(variable, cause, monkeypatch):
    monkeypatch.setenv("TWO_LINES", "hunter2\r\nX-Other: 1")
    with pytest.raises(SetupError, match=cause) as refusal:
        open_remote("http://model.invalid", RemoteOptions(api_key_env=variable))
    assert "hunter2" not in str(refusal.value)
