"""Columnar metadata: filters, facet counts, dates and overrepresented values."""

from clustering.fields.collection import Fields, YearHistogram
from clustering.fields.overrepresentation import OverrepresentedValue
from clustering.fields.segment import FieldSegment

__all__ = ["FieldSegment", "Fields", "OverrepresentedValue", "YearHistogram"]
