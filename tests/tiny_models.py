"""Tiny random Hugging Face models, built without a download."""

import string
from pathlib import Path

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}


def tiny_tokenizer(words, *, family="bert", window=128):
    """WordPiece that knows `words` and spells out others, or for RoBERTa byte-level BPE learnt from them."""
    import tokenizers
    import transformers

    words = list(words)
    if family == "roberta":
        empty = transformers.RobertaTokenizer(model_max_length=window)
        alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
        return empty.train_new_from_iterator([" ".join(words)] * 2, 600, initial_alphabet=alphabet, show_progress=False)
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *letters]
    pieces += [f"##{letter}" for letter in letters] + sorted({word.lower() for word in words})
    vocabulary = {piece: id for id, piece in enumerate(dict.fromkeys(pieces))}
    return transformers.BertTokenizer(vocab=vocabulary, model_max_length=window)


def _save(auto_class, folder, words, family, window, **settings):
    import torch
    import transformers

    transformers.utils.logging.disable_progress_bar()
    tokenizer = tiny_tokenizer(words, family=family, window=window)
    sizes = {
        "distilbert": {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 64},
        "electra": SIZES | {"embedding_size": 16},
        "xlnet": {"d_model": 32, "n_layer": 2, "n_head": 2, "d_head": 16, "d_inner": 64},
    }.get(family, SIZES)
    # XLNet has no longest text, and refuses to be given one.
    sizes = sizes | ({} if family == "xlnet" else {"max_position_embeddings": window + 2 * (family == "roberta")})
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        # The usual 0.02 would leave words too faint to learn from, or to change a random model's answer.
        initializer_range=0.2,
        **sizes | {"pad_token_id": tokenizer.pad_token_id} | settings,
    )
    torch.manual_seed(0)
    getattr(transformers, auto_class).from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return Path(folder)


def tiny_encoder(folder, words, *, family="bert", window=128) -> Path:
    """An encoder that `train` accepts. Being random, it learns best at a learning rate near 0.003."""
    return _save("AutoModel", folder, words, family, window)


def tiny_classifier(folder, words, *, family="bert", window=128, labels=("bad", "good"), **settings) -> Path:
    """A sequence classifier with random weights."""
    settings = {"id2label": dict(enumerate(labels))} | settings
    return _save("AutoModelForSequenceClassification", folder, words, family, window, **settings)
