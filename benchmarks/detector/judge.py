"""Score a consistency judge against the human labels of Maynez et al.'s articles with an odd id."""

import argparse
import csv
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score
from tqdm import tqdm

from cpmi_fairseq.core.settings import PRECISIONS
from cpmi_fairseq.corpus.labels import read_word_labels
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.metrics.checkers.judge import DEFAULT_JUDGE, THRESHOLD, Judge

# As word_labels.jsonl and as eval_scores_xsum_summaries.csv name them.
SYSTEMS = {
    "BERTS2S": "bert_withckpt",
    "PtGen": "ptgen",
    "TConvS2S": "tconvs2s",
    "TranS2S": "bert_nockpt",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the xsum-faith folder")
    parser.add_argument("--precision", choices=PRECISIONS, default="fp32")
    parser.add_argument("--judge", default=DEFAULT_JUDGE)
    parser.add_argument("--articles", type=int, help="only the first so many")
    args = parser.parse_args()
    with (args.data / "eval_scores_xsum_summaries.csv").open(encoding="utf-8") as file:
        faithful = {row["system_bbcid"]: float(row["Faithful"]) for row in csv.DictReader(file)}
    labelled = {name: read_word_labels(args.data / "word_labels.jsonl", name) for name in SYSTEMS}
    articles = [each for each in DocumentFile(args.data / "articles.jsonl") if int(each.id) % 2]

    judge = Judge.load(args.judge, precision=args.precision)
    rows = []
    for turn, article in enumerate(tqdm(articles[: args.articles], disable=None)):
        # One summary an article, the systems in turn: it says more than several of one article.
        system = list(SYSTEMS)[turn % len(SYSTEMS)]
        summary = labelled[system][article.id]
        support = min(judge.consistency(article.text, " ".join(summary.words)))
        human = faithful.get(f"{SYSTEMS[system]}_{article.id}", np.nan)
        rows.append((support, human, not any(summary.flagged)))
    support, human, clean = map(np.array, zip(*rows, strict=True))
    accepted = support >= THRESHOLD
    print(judge.signature)
    print(f"{len(rows)} summaries, {clean.sum()} clean")
    print(f"Spearman with human faithfulness {spearmanr(support, human, nan_policy='omit')[0]:.3f}")
    print(f"AUROC for a clean summary {roc_auc_score(clean, support):.3f}")
    print(f"accepts {accepted[clean].mean():.0%} of clean, {accepted[~clean].mean():.0%} of others")


if __name__ == "__main__":
    main()
