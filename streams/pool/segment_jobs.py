"""The pool's job on segments that are about to be saved."""

from collections.abc import Mapping

from streams.pool.pool import Pool
from streams.records.segment import Segment, SegmentError, segments_of
from streams.stages.pipeline import Pipeline


def refuse_sensitive(pipeline: Pipeline, segments: Mapping[str, Segment]) -> None:
    """Raise SegmentError if any of the segments is about a sensitive subject."""
    # Imported here, so that only the pool's processes wait for the analysers to load.
    from streams.stages.segment_judge import sensitive_faults

    if faults := sensitive_faults(pipeline.reader, segments):
        raise SegmentError(faults)


def check_segments(pool: Pool) -> None:
    """Raise SegmentError if a pool's own segments, which came from a file, have a sensitive one."""
    if segments := segments_of(pool.pipeline.rules):
        pool.submit(refuse_sensitive, segments).result()
