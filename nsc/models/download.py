"""Finding a model's files on disk, and fetching them from the hub the first time."""

import json
from pathlib import Path

from nsc.errors import NSCError
from nsc.options.model import LOADED, Model

WEIGHT_FILES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
_TOKENIZER_FILES = ("tokenizer.json", "vocab.*", "*.model")
_SMALL_FILES = ("*.json", "*.txt", "*.model")


def weights_file(folder: Path) -> Path | None:
    """The checkpoint, or the index of its shards."""
    return next((folder / name for name in WEIGHT_FILES if (folder / name).is_file()), None)


def is_folder(model: Model) -> bool:
    return Path(model.name).expanduser().is_dir()


def locate(model: Model) -> Path:
    """The folder that holds the model. A copy on disk is used without asking the hub."""
    path = Path(model.name).expanduser()
    if path.is_dir():
        return path.resolve()
    if str(model.name).endswith(LOADED):
        raise NSCError(
            f"model.name={model.name} stands for a model that a script had loaded; "
            "pass that model again, or save it with save_pretrained and give the folder."
        )
    if path.exists():
        raise NSCError(f"model.name={model.name} is a file; give the folder that holds the model.")
    if path.is_absolute() or str(model.name).startswith(".") or len(path.parts) > 2:
        raise NSCError(f"model.name={model.name} is not a folder; check the path.")
    return _downloaded(model) or _download(model)


def require_tokenizer(model: Model, folder: Path) -> None:
    """Given no files, transformers makes a tokenizer that reads every word as unknown."""
    if not _holds(folder, *_TOKENIZER_FILES):
        raise NSCError(
            f"model.name={model.name} has no tokenizer.json or vocabulary; "
            "save its tokenizer into the same folder with save_pretrained."
        )


def _holds(folder: Path, *patterns: str) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)


def _downloaded(model: Model) -> Path | None:
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    try:
        config = try_to_load_from_cache(str(model.name), "config.json", revision=model.revision)
    except HFValidationError:
        return None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    has_reader = _holds(folder, *_TOKENIZER_FILES, "preprocessor_config.json")
    has_code = not model.trust_remote_code or any(folder.glob("*.py"))
    return folder if has_reader and has_code and _has_every_shard(folder) else None


def _has_every_shard(folder: Path) -> bool:
    weights = weights_file(folder)
    if weights is None or weights.suffix != ".json":
        return weights is not None
    shards = json.loads(weights.read_bytes())["weight_map"].values()
    return all((folder / shard).is_file() for shard in set(shards))


def _download(model: Model) -> Path:
    from huggingface_hub import errors, snapshot_download

    def fetch(*patterns: str) -> Path:
        folder = snapshot_download(
            str(model.name),
            revision=model.revision,
            allow_patterns=list(patterns),
            ignore_patterns="*/*",
        )
        return Path(str(folder))

    try:
        code = ("*.py",) if model.trust_remote_code else ()
        folder = fetch(*_SMALL_FILES, *code, "model.safetensors", "model-*.safetensors")
        return folder if _has_every_shard(folder) else fetch("pytorch_model*.bin")
    except errors.RevisionNotFoundError as error:
        raise NSCError(
            f"model.revision={model.revision} does not exist in {model.name}; "
            "give a branch, tag or commit of that model."
        ) from error
    except errors.GatedRepoError as error:
        raise NSCError(
            f"model.name={model.name} is gated; accept its terms, then run `hf auth login`."
        ) from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise NSCError(
            f"model.name={model.name} is neither a folder nor a model on the Hugging Face hub; "
            "check the spelling, or run `hf auth login` if it is private."
        ) from error
    except Exception as error:
        raise NSCError(
            f"Cannot fetch model.name={model.name} ({first_line(error)}); "
            "check the name and your connection, or give a folder that holds the model."
        ) from error


def first_line(error: Exception) -> str:
    """What a library's error says, short enough to quote."""
    return (str(error).strip() or type(error).__name__).splitlines()[0].split(". ")[0][:200]
