import sys

from cpmi_fairseq.cli import main

sys.exit(main())
