import pytest

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.hosted.options import RemoteOptions, describe_remote, public_url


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


@pytest.mark.parametrize(
    "path",
    [
        "/models/distilbert-base-uncased-finetuned-sst-2-english",
        "/models/HuggingFaceTB/SmolLM2-135M-Instruct",
        "/models/Qwen2.5-7B-Instruct-v0.1",
        "/openai/deployments/gpt-4o-mini-2024-07-18",
        "/v1/models/sentimentClassifierV2:predict",
        "/pipeline/token-classification/DistilRoBERTa-20240115",
    ],
)
def test_an_ordinary_path_is_recorded_as_it_is(path):
    options = RemoteOptions(response_path="a.b", request_json="{}")
    assert describe_remote(f"https://host{path}", options) == {
        **dict.fromkeys(
            ["chat_model", "prompt", "request_field", "pair_field", "url_digest", "status_class"]
        ),
        "model": f"https://host{path}",
        "response_path": "a.b",
        "request_json": "44136fa355b3",
    }


@pytest.mark.parametrize(
    "path",
    [
        "/run/9f86d081884c7d659a2feaa0c55ad015",
        "/run/123e4567-e89b-12d3-a456-426614174000",
        "/run/sk-live-qWeRtYuIoPaSdFgH",
        "/run/bot12345:AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw",
        "/run/zxqvbnmlkjhgfdsaqwertyuiop",
        "/run/aB3xQz-Kp9Lm_Wd4TyUe7g",
        "/token/hunter2",
    ],
)
def test_a_token_in_the_path_is_not_recorded(path):
    described = describe_remote(f"https://host{path}/classify", RemoteOptions())
    assert described["model"] == f"https://host{path.rpartition('/')[0]}/[hidden]/classify"
    assert path.rpartition("/")[2] not in str(described)


def test_a_change_in_what_is_not_recorded_changes_the_description():
    ends = ["", "?v=1", "?v=2", "/token/one", "/token/two"]
    digests = [describe_remote(f"https://host{end}", RemoteOptions())["url_digest"] for end in ends * 2]
    assert digests[:5] == digests[5:]
    assert len(set(digests)) == 5
