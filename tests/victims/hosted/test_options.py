import pytest

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.hosted.options import RemoteOptions, public_url


def test_the_public_url_has_no_credentials_or_query():
    assert public_url("https://ann:p@ss@host:8443/run/@cf/x?key=1#top") == "https://host:8443/run/@cf/x"


@pytest.mark.parametrize(
    "url", ["host/hunter2", "ftp://host", "http://", "http://ann:hunter2/x@host", "http://host/?k=hunter2 x"]
)
def test_an_invalid_url_is_refused_without_being_shown(url):
    with pytest.raises(SetupError, match="URL is not valid") as refusal:
        public_url(url)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"header": ("Authorization: Bearer hunter2",)}, "NAME=VARIABLE"),
        ({"api_key_env": "sk-hunter2"}, "not the key itself"),
        ({"classes": "ham,spam"}, "tuple"),
        ({"concurrency": 0}, "--concurrency"),
        ({"rate_limit": float("nan")}, "--rate-limit"),
        ({"retries": -1}, "--retries"),
        ({"prompt": "{text}"}, "--prompt needs --chat-model"),
        ({"chat_model": "small", "request_batch": 8}, "--request-batch does not go with"),
        ({"request_json": "[1]"}, "JSON object"),
        ({"request_json": "{a: 1}"}, "JSON object"),
    ],
)
def test_an_unusable_option_is_refused_by_name(options, cause):
    with pytest.raises(SetupError, match=cause) as refusal:
        RemoteOptions(**options)
    assert "hunter2" not in str(refusal.value)
