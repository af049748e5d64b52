"""Tables as LaTeX, with booktabs rules. Every name and note passes through `escaped`, so that it stays text."""

import re
import unicodedata
from collections.abc import Sequence

from pca_cli import log
from pca_cli.results.display import Display
from pca_cli.wording import listed, printable

MAX_ROWS_ON_A_PAGE = 40  # a tabular cannot break across pages, so the end of a longer one would be lost

_SPECIAL = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    # At the start of a row, these would be read as arguments of the command that ends the row above.
    **{character: f"{{{character}}}" for character in "[*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "`": r"\textasciigrave{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",  # in LaTeX's default encoding, only the typewriter font has a straight double quote
}
_GREEK_NAMES = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma sigma tau upsilon "
    "varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_SIGN_NAMES = "pm times div leq geq neq approx infty surd"
_MATH = dict(zip("αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩ±×÷≤≥≠≈∞√", f"{_GREEK_NAMES} {_SIGN_NAMES}".split(), strict=True))
_SCRIPTS = (*"0123456789+", "$-$")
_REPLACEMENTS = str.maketrans(
    {
        **_SPECIAL,
        **{symbol: f"$\\{name}$" for symbol, name in _MATH.items()},
        **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),  # LaTeX sets these Greek letters as Latin ones
        **{raised: f"\\textsuperscript{{{plain}}}" for raised, plain in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", _SCRIPTS, strict=True)},
        **{lowered: f"\\textsubscript{{{plain}}}" for lowered, plain in zip("₀₁₂₃₄₅₆₇₈₉₊₋", _SCRIPTS, strict=True)},
        "−": "$-$",
    }
)
# TeX would join --, '' and ,, into a dash or a quotation mark, and would merge spaces. Dashes join with hyphens too.
_LIGATURE_STARTS = re.compile(r"([-–](?=-)|['’](?=['’])|‘(?=‘)|[!?](?=‘)|,(?=,)| (?= ))")
_EXPONENT = re.compile(r"e([+-]\d+)$")
_UNKNOWN_TO_PDFLATEX = re.compile(r"[^\x00-\u017eȘșȚț–—‘’“”„…‰€™•→←]|[ĦħĸĿŀŉŦŧ]")


def latex_table(display: Display) -> str:
    """Return the table and its note, for `\\input` into a document. The user adds the float and the caption."""
    is_long = len(display.rows) > MAX_ROWS_ON_A_PAGE
    environment = "longtable" if is_long else "tabular"
    alignment = "".join("l" if j in display.words else "r" for j in range(len(display.header)))
    lines = [rf"\begin{{{environment}}}{{{alignment}}}", r"\toprule", _format_row(list(map(escaped, display.header)))]
    lines.append(r"\midrule\endhead" if is_long else r"\midrule")
    for i, row in enumerate(display.rows):
        if i == display.footer_start:
            lines.append(r"\midrule")
        cells = [
            escaped(cell) if j in display.words else _format_number(cell, is_bold=(i, j) in display.bold)
            for j, cell in enumerate(row)
        ]
        lines.append(_format_row(cells))
    lines += [r"\bottomrule", rf"\end{{{environment}}}"]
    note = f"{display.note} {display.bold_note}".strip()
    if note:
        lines.append(rf"\par\smallskip{{\footnotesize\raggedright\noindent {escaped(note)}\par}}")
    body = "".join(f"{line}\n" for line in lines)
    _warn_of_unknown_characters(body)

    packages = r"\usepackage{booktabs,longtable}" if is_long else r"\usepackage{booktabs}"
    if not body.isascii():
        packages += r" \usepackage[T1]{fontenc}"
    return f"% The preamble needs {packages}\n{body}"


def escaped(text: str) -> str:
    """Return LaTeX that prints `text` as it was typed."""
    composed = unicodedata.normalize("NFC", printable(text))  # pdfLaTeX knows é, but not e with a combining accent
    return _LIGATURE_STARTS.sub(r"\1{\\kern0pt}", composed.translate(_REPLACEMENTS))


def _format_number(shown: str, is_bold: bool) -> str:
    """Return LaTeX for a formatted number, with a true minus sign and any exponent as a power of ten."""
    mantissa, *exponent = _EXPONENT.split(shown)
    text = escaped(mantissa.replace("-", "−"))
    if exponent:
        text += rf"${{}}\times10^{{{int(exponent[0])}}}$"
    return rf"\textbf{{\boldmath {text}}}" if is_bold else text


def _format_row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _warn_of_unknown_characters(body: str) -> None:
    unknown = dict.fromkeys(_UNKNOWN_TO_PDFLATEX.findall(body))
    if unknown:
        log.warning(
            f"The table has characters that pdfLaTeX may not be able to print: {listed(unknown)}. "
            "Compile it with XeLaTeX or LuaLaTeX, and a font that has them."
        )
