"""Detections for result records: from files where there are some, else from the detector."""

from collections.abc import Iterable, Sequence

from tqdm import tqdm

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.detection.detector import Detector, source_digest
from cpmi_fairseq.detection.records import Detection


class Detections:
    """Matches a record by its id and its words, since several systems share each id."""

    def __init__(self, detections: Iterable[Detection] = ()) -> None:
        self._known: dict[tuple[str, ...], list[Detection]] = {}
        for detection in detections:
            self._add(detection)

    def get(self, record: Record) -> Detection | None:
        source = None if record.document is None else source_digest(record.as_document())
        for detection in self._known.get((record.id, *record.summary.split()), ()):
            if source is None or detection.source in ("", source):
                return detection
        return None

    def missing(self, records: Iterable[Record]) -> list[Record]:
        """The records that have no detection; of several with the same texts, only one."""
        distinct = {(record.id, record.document, record.summary): record for record in records}
        return [record for record in distinct.values() if self.get(record) is None]

    def detect(self, records: Sequence[Record], detector: Detector) -> None:
        found = detector.detect(map(Record.as_document, records))
        for detection in tqdm(found, "detector", len(records), leave=False, disable=None):
            self._add(detection)

    def _add(self, detection: Detection) -> None:
        self._known.setdefault((detection.id, *detection.words), []).append(detection)
