"""The metrics by name, in the order that tables show them."""

from cpmi_fairseq.metrics.bertscore import BertScore
from cpmi_fairseq.metrics.consistency import Consistency
from cpmi_fairseq.metrics.copying import Copying
from cpmi_fairseq.metrics.factscore import Factscore
from cpmi_fairseq.metrics.gated import Gated
from cpmi_fairseq.metrics.length import Length
from cpmi_fairseq.metrics.metric import Metric
from cpmi_fairseq.metrics.new_names import NewNames
from cpmi_fairseq.metrics.rouge import Rouge

_IN_ORDER = (Rouge, BertScore, Factscore, Consistency, NewNames, Copying, Length, Gated)
METRICS: dict[str, type[Metric]] = {metric.name: metric for metric in _IN_ORDER}
