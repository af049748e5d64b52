"""The words by which rows and columns give away what they are. All are in lower case."""

TOTALS = (
    *("total", "totals", "totale", "totaux", "totaal", "sum", "summe", "suma", "somme", "gesamt", "insgesamt"),
    *("итого", "всего", "合计", "合計", "总计", "總計"),
)
CLASSES = ("target", "class", "label")
GROUPS = ("batch", "group", "cluster", "plate")
