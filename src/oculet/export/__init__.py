"""Recordings in other programs' formats. Raw values are written; cleaning is left to the reader."""

from oculet.export.asc import to_asc
from oculet.export.bids import to_bids
from oculet.export.ganzin import to_ganzin
from oculet.export.nwb import to_nwb
from oculet.export.outputs import Exported
from oculet.export.pupil_labs import to_pupil_labs

__all__ = ["Exported", "to_asc", "to_bids", "to_ganzin", "to_nwb", "to_pupil_labs"]
