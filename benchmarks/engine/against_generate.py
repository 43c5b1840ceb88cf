"""Our search beside transformers' `generate` on the same work: their speed and agreement."""

import argparse
import time
from pathlib import Path
from statistics import median

import torch

from benchmarks.common.stored_runs import read_documents
from cpmi_fairseq import CpmiLogitsProcessor, Summarizer
from cpmi_fairseq.checkpoints import hub


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("documents", type=Path, help="JSON Lines with id, document and summary")
    parser.add_argument("--limit", type=int, default=8, help="the first so many, as one batch")
    parser.add_argument("--beam", type=int, default=1)
    parser.add_argument("--tokens", type=int, default=30, help="both write exactly so many")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    texts = [document.text for document in read_documents(args.documents)[: args.limit]]
    search = {"lambda_": 0, "beam": args.beam, "min_len": args.tokens, "max_len": args.tokens}
    summarizer = Summarizer.load(args.model, device="cpu", verify=False, **search)
    model, tokenizer = hub.load_generative(args.model, None)
    # Only for its inputs: `generate` runs with no processor.
    inputs = CpmiLogitsProcessor(model, tokenizer, texts, **search).inputs
    ratios = []
    for _ in range(args.repeats):
        began = time.process_time()
        records = summarizer.summarize(texts)
        between = time.process_time()
        output = model.generate(**inputs, output_logits=True, return_dict_in_generate=True)
        ratios.append((time.process_time() - between) / (between - began))
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    print(f"{args.model}, beam {args.beam}: {median(ratios):.2f} times as fast ({spread})")
    if args.beam == 1:
        written = output.sequences[:, -args.tokens :]
        ours = [tokenizer.convert_tokens_to_ids(record.tokens[:-1]) for record in records]
        theirs = torch.stack(output.logits, dim=1).log_softmax(dim=2).gather(2, written[:, :, None])
        gap = theirs[:, :, 0] - torch.tensor([record.logprob[:-1] for record in records])
        print(f"same tokens: {ours == written.tolist()}; log p within {gap.abs().max():.0e}")


if __name__ == "__main__":
    main()
