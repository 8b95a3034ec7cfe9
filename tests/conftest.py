from itertools import chain

import pytest
import torch
import transformers

from toys import ROWS, TABLE, praise

WORDS = sorted({*TABLE, *chain(*TABLE.values()), *" ".join(text for text, _ in ROWS).split()})
PLOTTING = ("released", "test_docs.py", "test_page.py")


@pytest.fixture(autouse=True)
def plots_only_where_they_matter(request, monkeypatch):
    """Drawing takes longer than all the rest of a toy audit."""
    if not set(PLOTTING) & set(request.path.parts):
        monkeypatch.setattr("textattack_hydra.commands.report.write_plots", lambda *arguments: None)
        monkeypatch.setattr("textattack_hydra.reporting.page.accuracy_svg", lambda *arguments: "")


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """The folder of a one-layer BERT that has learnt the toy's rule."""
    folder = tmp_path_factory.mktemp("bert")
    (folder / "vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *WORDS]))
    tokenizer = transformers.BertTokenizerFast(folder / "vocab.txt")
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16}
    config = transformers.BertConfig(len(WORDS) + 4, id2label={0: "NEGATIVE", 1: "POSITIVE"}, **sizes)
    texts = [f"{start} {word} film" for start in ("a", "it is a", "the little") for word in WORDS]
    batch = tokenizer(texts, padding=True, return_tensors="pt")
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = transformers.BertForSequenceClassification(config)
        optimizer = torch.optim.Adam(model.parameters(), 0.01)
        for _ in range(60):
            optimizer.zero_grad()
            model(**batch, labels=torch.tensor([praise(text) for text in texts])).loss.backward()
            optimizer.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
