"""Finds the handwriting on a page: the sheet, the lines, their direction, their ink and their hands."""
