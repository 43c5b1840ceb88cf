"""What `--user-dir cpmi_fairseq` registers with fairseq."""
