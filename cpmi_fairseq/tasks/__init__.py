"""What `--user-dir cpmi_fairseq` registers with fairseq."""

from cpmi_fairseq.tasks import cpmi, cpu_training, summarization

__all__ = ["cpmi", "cpu_training", "summarization"]
