"""A Hugging Face classifier or PEFT adapter, from the Hub or a folder."""

import inspect
import re
from importlib.util import find_spec
from typing import Any

import transformers
from transformers.models.auto.tokenization_auto import get_tokenizer_config
from transformers.utils import CONFIG_NAME, cached_file, find_adapter_config_file

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.local.hugging_face import version_5

_LAST_LAYER = re.compile(r"\.(classifier|score|out_proj)\.weight$")


def load_checkpoint(name: str) -> tuple[Any, Any]:
    """The model and its tokenizer."""
    try:
        if find_adapter_config_file(name):
            return _load_adapter(name)
        model, missing = _load_model(name, _load_config(name))
    except SetupError:
        raise
    except Exception as error:  # damaged files raise many unrelated types
        raise SetupError(
            f"The model {name!r} is not a Hugging Face classifier that can be loaded here, a "
            f"`file.py:name` or a URL. ({_first_line(error)})"
        ) from error
    _refuse_untrained(name, missing)
    return model, _load_tokenizer(name, model)


def _load_config(name: str) -> Any:
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    version_5.apply_rope_parameters(config)
    return config


def _load_model(name: str, config: Any, **options: Any) -> tuple[Any, set[str]]:
    """The model, and the weights that the checkpoint did not supply."""
    model, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
        name, config=config, output_loading_info=True, trust_remote_code=False, **options
    )
    return model.eval(), {*loading["missing_keys"], *loading["mismatched_keys"]}


def _load_adapter(name: str) -> tuple[Any, Any]:
    if find_spec("peft") is None:
        raise SetupError(f"{name} is a PEFT adapter, which needs peft: pip install peft.")
    import peft

    adapter, weights = peft.PeftConfig.from_pretrained(name), peft.load_peft_weights(name, device="cpu")
    base = adapter.base_model_name_or_path
    has_config = cached_file(name, CONFIG_NAME, _raise_exceptions_for_missing_entries=False)
    config = _load_config(name if has_config else base)
    for key in filter(_LAST_LAYER.search, weights):  # an adapter does not state how many classes it has
        config.num_labels = len(weights[key])
    model, missing = _load_model(base, config, revision=adapter.revision, ignore_mismatched_sizes=True)
    weights = {key.removeprefix("base_model.model."): value for key, value in weights.items()}
    _refuse_untrained(name, missing - weights.keys())
    # peft keeps the head that it replaces, and a random one would change the model's fingerprint.
    model.load_state_dict({key: weights[key] for key in missing}, strict=False)
    tokenizer = _load_tokenizer(name if get_tokenizer_config(name) else base, model)
    adapted = peft.PeftModel.from_pretrained(
        model, name, is_trainable=not adapter.is_prompt_learning, torch_device="cpu"
    )
    return adapted.eval(), tokenizer


def _load_tokenizer(name: str, model: Any) -> Any:
    try:
        settings = get_tokenizer_config(name)
        if settings.get("backend") == "tokenizers":
            tokenizer = version_5.load_tokenizer(name, settings)
        else:
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # a missing vocabulary is a TypeError, an ImportError or an OSError
        raise SetupError(
            f"{name} has no tokenizer that can be loaded. Save the model's own beside it, with "
            f"`tokenizer.save_pretrained`. ({_first_line(error)})"
        ) from error
    # DistilBERT, for one, may be saved with BERT's tokenizer, and takes no token types.
    accepted = inspect.signature(model.forward).parameters
    tokenizer.model_input_names = [key for key in tokenizer.model_input_names if key in accepted]
    return tokenizer


def _refuse_untrained(name: str, missing: set[str]) -> None:
    if missing:
        raise SetupError(f"{name} is not a trained classifier: {min(missing)} would be random.")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
