"""Self-contained HTML pages that say whether a recording can be trusted."""

from oculet.report.index import write_index
from oculet.report.page import write_report
from oculet.report.verdict import Verdict

__all__ = ["Verdict", "write_index", "write_report"]
