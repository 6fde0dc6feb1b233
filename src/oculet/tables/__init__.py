"""Tables as people save them, in; plain CSV, out."""

from oculet.tables.reading import read_table
from oculet.tables.writing import csv_header, csv_rows, write_table

__all__ = ["csv_header", "csv_rows", "read_table", "write_table"]
