"""Helpers that build HTML. Every piece of text passes through `escaped`, so that it cannot act as markup."""

import html
from collections.abc import Sequence

from pca_cli.results.display import Display
from pca_cli.wording import printable

_TABLE_STYLE = """
body { font: 11pt/1.4 "Times New Roman", serif; margin: 2em; }
table { border-collapse: collapse; border-top: 1px solid; border-bottom: 1px solid; margin-top: 1.5em; }
th, td { padding: .15em .8em; text-align: left; font-weight: normal; }
th { border-bottom: 1px solid; }
.number { text-align: right; }
.rule td { border-top: 1px solid; }
.note { max-width: 45em; font-size: 10pt; }
"""


def escaped(text: str) -> str:
    return html.escape(printable(text))


def tag(name: str, content: str, kind: str = "", **attributes: str) -> str:
    """Return an HTML element with the CSS class `kind`. `content` must be HTML already.

    Attributes with empty values are left out, and an underscore in an attribute's name becomes a hyphen.
    """
    all_attributes = {"class": kind, **attributes}
    attribute_text = "".join(
        f' {key.replace("_", "-")}="{escaped(value)}"' for key, value in all_attributes.items() if value
    )
    return f"<{name}{attribute_text}>{content}</{name}>"


def paragraph(text: str, kind: str = "") -> str:
    return tag("p", escaped(text), kind) if text else ""


def table(display: Display, kind: str = "") -> str:
    """Return a table and its note as HTML, with the CSS class `kind`.

    In a table of the kind "cards", each cell holds its heading, so that a narrow screen can show a row as a list.
    """

    def row(cells: Sequence[str], cell_tag: str, row_kind: str = "") -> str:
        content = ""
        for j, cell in enumerate(cells):
            heading = display.header[j] if kind == "cards" and cell_tag == "td" else ""
            content += tag(cell_tag, escaped(cell), "" if j in display.words else "number", data_name=heading)
        return tag("tr", content, row_kind)

    body = "\n".join(
        row(cells, "td", "rule" if i == display.footer_start else "") for i, cells in enumerate(display.rows)
    )
    element = tag("table", tag("thead", row(display.header, "th")) + tag("tbody", body), kind)
    return tag("div", element, "scroll") + paragraph(display.note, "note")


def page_of_tables(displays: Sequence[Display]) -> str:
    """Return a complete HTML document that holds these tables."""
    head = f'<meta charset="utf-8"><title>PCA</title><style>{_TABLE_STYLE}</style>'
    body = "\n".join(map(table, displays))
    return f'<!DOCTYPE html>\n<html lang="en">\n<head>{head}</head>\n<body>\n{body}\n</body>\n</html>\n'
