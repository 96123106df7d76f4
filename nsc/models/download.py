"""A model's files: in a folder, in huggingface_hub's cache, or fetched from the hub."""

import json
from pathlib import Path
from typing import Any

from nsc.errors import NSCError
from nsc.files import digest
from nsc.options.model import LOADED, Model

WEIGHT_FILES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
_TOKENIZER_FILES = ("tokenizer.json", "vocab.*", "*.model")
_SMALL_FILES = (".json", ".txt", ".model")
_MODEL_SUFFIXES = (".json", ".safetensors", ".bin", ".txt", ".model", ".py")


def weights_file(folder: Path) -> Path | None:
    """The checkpoint, or the index of its shards."""
    return next((folder / name for name in WEIGHT_FILES if (folder / name).is_file()), None)


def is_folder(model: Model) -> bool:
    return Path(model.name).expanduser().is_dir()


def locate(model: Model, role: str | None = None) -> Path:
    """The folder that holds the model. A copy on disk is used without asking the hub.

    `role` names, in errors, a model that the user did not choose.
    """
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
    return _downloaded(model) or _download(model, role)


def revision_of(model: Model) -> str:
    """The hub's commit, or a digest of a folder's file names, sizes and times."""
    folder = locate(model)
    if not is_folder(model):
        return folder.name
    files = sorted(path for path in folder.iterdir() if path.suffix in _MODEL_SUFFIXES)
    return digest([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files])


def read_config(model: Model, folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / "config.json").read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        if (folder / "adapter_config.json").is_file():
            raise NSCError(
                f"model.name={model.name} holds only an adapter; "
                "load it with peft and pass the model, or merge it and save the whole."
            ) from error
        raise NSCError(
            f"model.name={model.name} has no readable config.json; "
            "give a Hugging Face model, or a folder written by save_pretrained."
        ) from error


def require_weights(model: Model, folder: Path) -> None:
    if weights_file(folder) is None:
        raise NSCError(
            f"model.name={model.name} has no model.safetensors or pytorch_model.bin; "
            "save it with save_pretrained, or choose another model."
        )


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
    has_weights = weights_file(folder) and all((folder / n).is_file() for n in _shards(folder))
    return folder if has_reader and has_code and has_weights else None


def _shards(folder: Path) -> set[str]:
    """The files that a sharded checkpoint's index names."""
    index = weights_file(folder)
    if index is None or index.suffix != ".json":
        return set()
    return set(json.loads(index.read_bytes())["weight_map"].values())


def _download(model: Model, role: str | None) -> Path:
    """Fetch one copy of the weights, as many repositories hold them in several formats.

    Files are fetched by name, as transformers does. Some mirrors of the hub cannot list a commit's
    tree, which `snapshot_download` needs.
    """
    from huggingface_hub import hf_hub_download, model_info, resolve_revision

    name, code = str(model.name), (".py",) if model.trust_remote_code else ()
    try:
        commit = resolve_revision(name, revision=model.revision)
        listed = [
            file.rfilename for file in model_info(name, revision=model.revision).siblings or ()
        ]
        small = [file for file in listed if "/" not in file and file.endswith(_SMALL_FILES + code)]
        weights = [file for file in WEIGHT_FILES if file in listed][:1]
        for file in dict.fromkeys(["config.json", *small, *weights]):
            folder = Path(hf_hub_download(name, file, revision=commit)).parent
        for shard in sorted(_shards(folder)):
            hf_hub_download(name, shard, revision=commit)
    except Exception as error:
        called = f"{role} {name}" if role else f"model.name={name}"
        raise NSCError(f"Cannot fetch {called}: {_explain(error, model, not role)}.") from error
    return folder


def _explain(error: BaseException, model: Model, chosen: bool) -> str:
    """Why a download failed, and what to do. `chosen` says that the user named the model."""
    from huggingface_hub import errors

    # Most failures are reported as a miss in the cache, and chain the real one.
    if isinstance(error, errors.LocalEntryNotFoundError | errors.RevisionResolutionError):
        error = error.__cause__ or error
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.RevisionNotFoundError) and chosen:
        return f"model.revision={model.revision} does not exist; give a branch, tag or commit"
    if isinstance(error, errors.GatedRepoError):
        return "it is gated; accept its terms, then run `hf auth login`"
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError) and chosen:
        return (
            "it is neither a folder nor a model on the Hugging Face hub; "
            "check the spelling, or run `hf auth login` if it is private"
        )
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "it is not on this machine, and HF_HUB_OFFLINE is set; unset that for one run"
    if status in (401, 403):
        return (
            f"the hub refused access ({status}); run `hf auth login` with a token that may read "
            "it, or ask whether a proxy or mirror blocks it"
        )
    if status == 429:
        return (
            "the hub limits the rate of requests (429); "
            "try again in a few minutes, or run `hf auth login` for a higher limit"
        )
    if status and status >= 500:
        return f"the hub has a fault ({status}); try again later"
    return f"{first_line(error)}; check your connection and free space, then try again"


def first_line(error: BaseException) -> str:
    """What a library's error says, short enough to quote."""
    return (str(error).strip() or type(error).__name__).splitlines()[0].split(". ")[0][:200]
