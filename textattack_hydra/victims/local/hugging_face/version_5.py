"""Reading what transformers 5 saved. Version 4 ignores its rotary settings and fails on its tokenizers."""

from typing import Any

import transformers
from transformers.models.auto.tokenization_auto import tokenizer_class_from_name

from textattack_hydra.errors import SetupError

# Version 4's names, for the types that have rotary settings for each kind of layer.
LAYER_SETTINGS = {
    ("modernbert", "full_attention", "rope_theta"): "global_rope_theta",
    ("modernbert", "sliding_attention", "rope_theta"): "local_rope_theta",
    ("gemma3_text", "full_attention", "rope_theta"): "rope_theta",
    ("gemma3_text", "full_attention", "rope_scaling"): "rope_scaling",
    ("gemma3_text", "sliding_attention", "rope_theta"): "rope_local_base_freq",
}
NEOX_SETTINGS = {"rope_theta": "rotary_emb_base", "partial_rotary_factor": "rotary_pct"}


def apply_rope_parameters(config: Any) -> None:
    text_config = config.get_text_config()
    text_config.update(_ignored_settings(text_config))


def refuse_ignored_rope_parameters(model: Any) -> None:
    """For a model that is already built, and so cannot be put right."""
    if isinstance(config := getattr(model, "config", None), transformers.PretrainedConfig) and (
        ignored := _ignored_settings(config.get_text_config())
    ):
        raise SetupError(
            f"The model was saved by transformers 5, and version {transformers.__version__} loaded it "
            "without its rope_parameters, so its answers are not its own. Give its folder as the model, or "
            f"pass {', '.join(f'{name}={value!r}' for name, value in ignored.items())} to from_pretrained."
        )


def load_tokenizer(name: str, settings: dict[str, Any]) -> Any:
    """tokenizer.json says everything. A class of version 4 would lay its own defaults over that."""
    named = tokenizer_class_from_name(settings.get("tokenizer_class", ""))
    inputs = getattr(named, "model_input_names", ["input_ids", "attention_mask"])
    extra = settings.get("extra_special_tokens")
    return transformers.PreTrainedTokenizerFast.from_pretrained(
        name,
        model_input_names=settings.get("model_input_names", inputs),
        add_prefix_space=bool(settings.get("add_prefix_space")),
        **(
            {"extra_special_tokens": {}, "additional_special_tokens": extra}
            if isinstance(extra, list)
            else {}
        ),
    )


def _ignored_settings(config: Any) -> dict[str, Any]:
    """What `rope_parameters` says and the configuration's other fields do not, by version 4's names."""
    parameters, kind = getattr(config, "rope_parameters", None), config.model_type
    if not parameters or hasattr(known := type(config)(), "rope_parameters"):
        return {}
    if all(isinstance(value, dict) for value in parameters.values()):
        settings = {
            LAYER_SETTINGS.get((kind, layers, name), f"{layers}.{name}"): value
            for layers, own in parameters.items()
            for name, value in _spread(own).items()
        }
    else:
        settings = _spread(parameters)
    if kind == "gpt_neox":
        settings |= {NEOX_SETTINGS[name]: settings[name] for name in NEOX_SETTINGS.keys() & settings.keys()}
    unknown = [name for name in settings if not hasattr(known, name)]
    if kind == "modernbert" and not _has_regular_layers(config):
        unknown.append("layer_types")
    if unknown:
        raise SetupError(
            f"This {kind} model was saved by transformers 5 with rope_parameters that version "
            f"{transformers.__version__} cannot follow ({', '.join(unknown)}). Serve it with transformers 5, "
            "and give its URL as the model."
        )
    return {name: value for name, value in settings.items() if getattr(config, name) != value}


def _spread(parameters: dict[str, Any]) -> dict[str, Any]:
    scaling = dict(parameters)
    settings = {
        name: scaling.pop(name) for name in ("rope_theta", "partial_rotary_factor") if name in scaling
    }
    return settings | ({} if scaling.get("rope_type", "default") == "default" else {"rope_scaling": scaling})


def _has_regular_layers(config: Any) -> bool:
    return all(
        (kind == "full_attention") == (number % config.global_attn_every_n_layers == 0)
        for number, kind in enumerate(getattr(config, "layer_types", ()))
    )
