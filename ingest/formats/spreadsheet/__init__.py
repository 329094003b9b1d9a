"""The parts of reading a CSV as people and spreadsheets save it: its header, numbers, dates and text."""
