"""Untrained models of many families, small enough to make in milliseconds."""

import string

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from nsc.clouds.extraction import model_info
from nsc.options.run import Options

SPECIAL = ["<pad>", "<unk>", "<s>", "</s>", "<mask>", "<extra_id_0>", "<extra_id_1>"]
WORDS = ["cat", "dog", "is", "a", "the", "kind", "of", "fruit"]
SIZE = 101
SHAPE = {
    "vocab_size": SIZE,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "max_position_embeddings": 128,
    "initializer_range": 0.3,
    "pad_token_id": 0,
    "bos_token_id": 2,
    "eos_token_id": 3,
}
GROUPED = {"num_key_value_heads": 1, "head_dim": 16}


def tokenizer(masked, *, prepend=False, bos="<s>"):
    """It spells all but a few words letter by letter, and marks spaces as SentencePiece does."""
    pieces = [*SPECIAL, "▁", *string.ascii_letters, *".,", *(f"▁{word}" for word in WORDS)]
    scored = [(piece, -1.0) for piece in pieces]
    backend = Tokenizer(models.Unigram(scored, unk_id=1))
    backend.decoder = decoders.Metaspace()
    if prepend:
        backend.normalizer = normalizers.Sequence(
            [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
        )
    else:
        backend.pre_tokenizer = pre_tokenizers.Metaspace()
    if masked:
        ends = [("<s>", 2), ("</s>", 3)]
        backend.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=ends)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        pad_token="<pad>",
        unk_token="<unk>",
        bos_token=bos,
        eos_token="</s>",
        mask_token="<mask>" if masked else None,
    )


def network(name, **options):
    """Every weight is disturbed, since a bias left at zero would hide a misplaced one."""
    kind = getattr(transformers, name)
    config = options.pop("config", None) or kind.config_class(**SHAPE | options)
    torch.manual_seed(0)
    made = kind(config).eval()
    with torch.no_grad():
        for weight in made.parameters():
            weight += 0.1 * torch.randn_like(weight)
    return made


def save(folder, made, reader):
    made.save_pretrained(folder)
    reader.save_pretrained(folder)
    return folder


def describe(model, cache_dir=None):
    """What a run takes the model to be."""
    return model_info(Options(model=model, cache_dir=cache_dir))
