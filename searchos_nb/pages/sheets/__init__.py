"""Reads spreadsheets and delimited text.

`delimited`, `xlsx`, `workbook` and `xml_workbooks` give each sheet as rows of text, using `number_formats` and `cells`.
`reading` divides those into `regions`, finds the header and body of the `table` in each, and settles `source_values`.
`as_source` is true where a sheet is read for evidence, and false where it holds the user's own rows.
"""

from searchos_nb.pages.sheets.table import Sheet

__all__ = ["Sheet"]
