"""The report: one self-contained HTML file about an analysis, which can be sent to a colleague."""
