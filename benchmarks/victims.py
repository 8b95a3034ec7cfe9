"""Small, quick victims on MR, IMDB and AG News: the paper's WordCNN, WordLSTM and BERT, and bags of n-grams.

`python -m benchmarks.victims DATA` trains them all. DATA has a folder for each data set, holding
train.csv (or train.csv.gz) and test.csv with the columns `text` and `label`.
"""

import argparse
import json
import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, product
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import torch
from filelock import FileLock
from torch import Tensor, nn

CACHE = Path.home() / ".cache" / "textattack-hydra" / "victims"
PAPER_KINDS = ("cnn", "lstm", "bert")
# The CNN and LSTM are built on the vectors that guide the fast search. These know only their training file.
BAGS = ("linear", "network", "characters")
KINDS = (*PAPER_KINDS, *BAGS)
DATASETS = ("mr", "imdb", "ag_news")
EPOCHS = {"mr": 4, "imdb": 2, "ag_news": 2}

BERT = "google/bert_uncased_L-2_H-128_A-2"
WORD_VECTORS = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH = 64
BATCH_SIZE = 32
TRAINING_TOKENS = 256
# Stands for padding and for unknown words alike. Its vector is zero.
BLANK = 0
# An extra row in each batch: one row, or very few words, would go through kernels that round differently.
FILLER = [BLANK] * 8

Rows = Sequence[Sequence[int]]
split_words = re.compile(r"[^\W_]+|[!?.,]").findall


def pad(rows: Rows) -> tuple[Tensor, Tensor]:
    """Token ids padded on the right, and the mask of the real ones."""
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, BLANK)
    ids[mask] = np.fromiter(chain.from_iterable(rows), dtype=np.int64)
    return torch.from_numpy(ids), torch.from_numpy(mask)


class Convolution(nn.Module):
    """Features of the three words around each position. Padding reads as the zeros beyond a text's end."""

    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.Linear(3 * WIDTH, 2 * WIDTH)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        padded = nn.functional.pad(vectors, (0, 0, 1, 1))
        return self.filters(torch.cat([padded[:, :-2], vectors, padded[:, 2:]], dim=2)).relu_()


class Recurrence(nn.Module):
    """A bidirectional LSTM, as two plain ones that both meet the padding last: quicker than packing."""

    def __init__(self) -> None:
        super().__init__()
        self.forwards = nn.LSTM(WIDTH, WIDTH, batch_first=True)
        self.backwards = nn.LSTM(WIDTH, WIDTH, batch_first=True)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        mirrored = (mask.sum(dim=1, keepdim=True) - 1 - torch.arange(mask.shape[1])).clamp(min=0)
        reversed_vectors = vectors[torch.arange(len(vectors))[:, None], mirrored]
        return torch.cat([self.forwards(vectors)[0], self.backwards(reversed_vectors)[0]], dim=2)


class WordModel(nn.Module):
    """Word vectors, a convolution or a recurrence, the maximum over the text, and a linear layer."""

    def __init__(self, kind: str, words: list[str], classes: list[str]) -> None:
        super().__init__()
        self.classes = classes
        self.id_of = {word: index for index, word in enumerate(words, start=BLANK + 1)}
        self.embedding: nn.Module = nn.Embedding(len(words) + 1, WIDTH)
        self.features = Convolution() if kind == "cnn" else Recurrence()
        self.dropout = nn.Dropout(0.3)
        self.output = nn.Linear(2 * WIDTH, len(classes))

    def encode(self, texts: Sequence[str]) -> Rows:
        find = self.id_of.get
        return [[find(word, BLANK) for word in split_words(text.lower())] or [BLANK] for text in texts]

    def logits(self, ids: Tensor, mask: Tensor) -> Tensor:
        features = self.features(self.dropout(self.embedding(ids)), mask)
        pooled = (features + torch.where(mask, 0.0, -torch.inf)[:, :, None]).amax(dim=1)
        # Not a matrix product, whose rounding changes with the number of rows and would break exact ties.
        return (self.dropout(pooled)[:, None] * self.output.weight).sum(dim=2) + self.output.bias

    def forward(self, texts: Sequence[str]) -> np.ndarray:
        return predict(self.logits, self.encode(texts))


class PretrainedEmbedding(nn.Module):
    """A learnt projection of fixed vectors, which also serves words unseen in training, plus an offset."""

    def __init__(self, words: list[str]) -> None:
        from transformers import AutoModel, AutoTokenizer

        super().__init__()
        table = AutoModel.from_pretrained(WORD_VECTORS).get_input_embeddings().weight.detach()
        pieces = AutoTokenizer.from_pretrained(WORD_VECTORS)(words, add_special_tokens=False)["input_ids"]
        vectors = torch.stack([table[ids].sum(dim=0) for ids in pieces])
        vectors = nn.functional.normalize(vectors - vectors.mean(dim=0)) * 10
        self.fixed = nn.functional.pad(vectors, (0, 0, 1, 0))
        self.projection = nn.Linear(table.shape[1], WIDTH, bias=False)
        self.offset = nn.Embedding.from_pretrained(
            torch.zeros(len(self.fixed), WIDTH), freeze=False, padding_idx=BLANK
        )

    def forward(self, ids: Tensor) -> Tensor:
        distinct, places = ids.unique(return_inverse=True)
        return nn.functional.embedding(places, self.projection(self.fixed[distinct]) + self.offset(distinct))


def predict(logits: Callable[[Tensor, Tensor], Tensor], rows: Rows) -> np.ndarray:
    batches = ([*rows[start : start + BATCH_SIZE], FILLER] for start in range(0, len(rows), BATCH_SIZE))
    with torch.inference_mode():
        return torch.cat([logits(*pad(batch))[:-1] for batch in batches]).numpy()


def fit(
    model: nn.Module,
    logits: Callable[[Tensor, Tensor], Tensor],
    rows: Rows,
    labels: Tensor,
    epochs: int,
    rate: float,
) -> None:
    starts = range(0, len(rows), BATCH_SIZE)
    optimizer = torch.optim.AdamW(model.parameters(), rate, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, epochs * len(starts), pct_start=0.1)
    generator = random.Random(0)
    model.train()
    for _ in range(epochs):
        # Batches of texts of about one length waste little time on padding.
        order = sorted(range(len(rows)), key=lambda index: len(rows[index]) + generator.uniform(0, 8))
        for start in generator.sample(starts, len(starts)):
            batch = order[start : start + BATCH_SIZE]
            optimizer.zero_grad()
            nn.functional.cross_entropy(logits(*pad([rows[i] for i in batch])), labels[batch]).backward()
            optimizer.step()
            schedule.step()
    model.eval()


def train_word_model(
    kind: str, texts: list[str], labels: Tensor, classes: list[str], epochs: int, folder: Path
) -> Callable[[list[str]], np.ndarray]:
    from transformers import AutoTokenizer

    counts = Counter(chain.from_iterable(split_words(text.lower()) for text in texts))
    known = filter(str.isalpha, AutoTokenizer.from_pretrained(WORD_VECTORS).get_vocab())
    words = sorted({*known, *(word for word, count in counts.items() if count > 1)})
    model = WordModel(kind, words, classes)
    model.embedding = PretrainedEmbedding(words)
    fit(model, model.logits, [row[:TRAINING_TOKENS] for row in model.encode(texts)], labels, epochs, 4e-3)
    model.embedding = nn.Embedding.from_pretrained(model.embedding(torch.arange(len(words) + 1)).detach())
    torch.save({"words": words, "classes": classes, "weights": model.state_dict()}, folder / "model.pt")
    return model


def train_bert(
    texts: list[str], labels: Tensor, classes: list[str], epochs: int, folder: Path
) -> Callable[[list[str]], np.ndarray]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(BERT, model_max_length=512)
    tokenizer.save_pretrained(folder)
    model = AutoModelForSequenceClassification.from_pretrained(
        BERT,
        id2label=dict(enumerate(classes)),
        label2id={name: index for index, name in enumerate(classes)},
        attention_probs_dropout_prob=0.0,  # It would double the time to train on a CPU.
    )

    def logits(ids: Tensor, mask: Tensor) -> Tensor:
        return model(input_ids=ids, attention_mask=mask).logits

    rows = tokenizer(texts, truncation=True, max_length=TRAINING_TOKENS)["input_ids"]
    fit(model, logits, rows, labels, epochs, 4e-4)
    model.save_pretrained(folder)
    return lambda texts: predict(logits, tokenizer(texts, truncation=True)["input_ids"])


def train_bag(kind: str, texts: pd.Series, labels: pd.Series) -> Any:
    """TF-IDF of words and word pairs, or of the character n-grams within words."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline

    terms = (
        {"analyzer": "char_wb", "ngram_range": (3, 5)} if kind == "characters" else {"ngram_range": (1, 2)}
    )
    return make_pipeline(
        TfidfVectorizer(**terms, min_df=2, max_features=50_000, sublinear_tf=True),
        MLPClassifier([32], early_stopping=True, n_iter_no_change=1, random_state=0)
        if kind == "network"
        else LogisticRegression(alpha=0.1, max_iter=1000),
    ).fit(texts, labels)


def training_file(dataset: str, data_folder: Path) -> Path:
    plain = data_folder / dataset / "train.csv"
    return plain if plain.exists() else plain.with_suffix(".csv.gz")


def train(kind: str, dataset: str, data_folder: Path, folder: Path) -> float:
    """Saves a victim in `folder` and returns its accuracy on the test file."""
    training = pd.read_csv(training_file(dataset, data_folder))
    test = pd.read_csv(data_folder / dataset / "test.csv")
    if kind in BAGS:
        joblib.dump(bag := train_bag(kind, training["text"], training["label"]), folder / "model.joblib")
        return float(bag.score(test["text"], test["label"]))
    codes, names = pd.factorize(training["label"], sort=True)
    arguments = (list(training["text"]), torch.tensor(codes), list(names), EPOCHS[dataset], folder)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = train_bert(*arguments) if kind == "bert" else train_word_model(kind, *arguments)
    return float(np.mean(names[model(list(test["text"])).argmax(axis=1)] == test["label"]))


def ensure(kind: str, dataset: str, data_folder: str | Path) -> str:
    """Trains the victim unless it is cached, and returns what to pass as `--model`."""
    if kind not in KINDS or dataset not in DATASETS:
        raise ValueError(f"No victim {kind} on {dataset}. Kinds: {KINDS}. Data sets: {DATASETS}.")
    folder = CACHE / f"{kind}_{dataset}"
    folder.mkdir(parents=True, exist_ok=True)
    # The accuracy is written last, so it also marks a finished victim.
    with FileLock(f"{folder}.lock"):
        if not (folder / "accuracy.json").exists():
            (folder / "accuracy.json").write_text(json.dumps(train(kind, dataset, Path(data_folder), folder)))
    return str(folder) if kind == "bert" else f"{Path(__file__).resolve()}:{folder.name}"


def accuracy(kind: str, dataset: str) -> float:
    """The share of the test file that a trained victim got right."""
    return json.loads((CACHE / f"{kind}_{dataset}" / "accuracy.json").read_text())


def __getattr__(name: str) -> Any:
    """`cnn_mr`, `linear_imdb` and so on: a function from texts to logits, or a scikit-learn pipeline."""
    kind, _, dataset = name.partition("_")
    if kind not in ("cnn", "lstm", *BAGS) or dataset not in DATASETS:
        raise AttributeError(name)
    if not (CACHE / name / "accuracy.json").exists():
        raise FileNotFoundError(f"{name} is not trained yet. Run: python -m benchmarks.victims DATA")
    if kind in BAGS:
        return joblib.load(CACHE / name / "model.joblib")
    saved = torch.load(CACHE / name / "model.pt", weights_only=True)
    model = WordModel(kind, saved["words"], saved["classes"])
    model.load_state_dict(saved["weights"])
    return model.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_folder", metavar="DATA")
    data_folder = parser.parse_args().data_folder
    for kind, dataset in product(KINDS, DATASETS):
        spec = ensure(kind, dataset, data_folder)
        print(f"{kind:11}{dataset:8}{accuracy(kind, dataset):7.1%}  {spec}", flush=True)


if __name__ == "__main__":
    main()
