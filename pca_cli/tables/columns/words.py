"""Word lists for recognising special rows and columns by their labels and names. The words are in lower case."""

import re
from collections.abc import Sequence


def _words(text: str) -> frozenset[str]:
    """Split text at white space into a set of entries. Within an entry, + stands for a space."""
    return frozenset(word.replace("+", " ") for word in text.split())


# Labels of rows that summarise other rows.
TOTALS = _words("total totals totale totales totaux totaal gesamt insgesamt итого всего 合计 合計 总计 總計")
SUMS = _words("sum summe suma somme")
SUBTOTALS = _words("subtotal subtotals sub+total zwischensumme sous+total 小计 小計")
STATISTICS = _words("""
    mean means average avg median mittelwert moyenne promedio среднее 平均 平均值 variance minimum maximum
    stdev stddev std+dev st+dev std+deviation standard+deviation std+error standard+error
""")
# These may also be ordinary labels: SD is a state, and Max is a name.
SHORT_STATISTICS = _words("sd s+d std se sem cv var min max count n all overall")
# The totals of unassigned reads that HTSeq and STAR write among the counts of genes.
READ_COUNTERS = _words("""
    __no_feature __ambiguous __too_low_aqual __not_aligned __alignment_not_unique
    no_feature too_low_aqual not_aligned alignment_not_unique n_unmapped n_multimapping n_nofeature n_ambiguous
""")

# Names of columns, with punctuation replaced by spaces.
IDS = _words("""
    id ids uid index idx key date timestamp № rowname rownames row+names row+name rowid zip zipcode postcode fips
    zip+code postal+code post+code código codigo codice kod код identificador identifiant
    participant respondent subject patient
""")
ID_PREFIXES = _words("id № código codigo cod codice")
# A column with a name from either of the next two sets holds ids only if its values confirm it.
SERIAL_NAMES = _words("no nr num number n° nº # row obs serial sn s+n sno s+no sr+no sl+no")
NUMBERED_THINGS = _words("""
    account animal batch case client customer employee experiment household image item line lot order participant
    patient person plot reading record respondent row run sample scan serial site specimen station student subject
    test trial user well
""")
# These words end in "id", but do not name an id.
NOT_IDS = tuple(_words("acid oid lipid grid solid fluid liquid humid paid valid rapid bid covid"))
YEARS = _words("year yr season jahr année annee año ano anno год 年 年份")
DATES = _words("date datetime datum fecha дата 日期")
TARGETS = _words("target class label")  # never analysed by default, whatever the values are
CLASSES = TARGETS | _words("""
    batch category channel classes cluster cohort condition country cultivar district ethnicity gender genotype group
    labels month origin plate province race region season sex sexe sexo site species state station treatment type
    variety weekday zone
""")
GROUPINGS = _words("batch cluster cohort condition group plate region site treatment")  # rarely questionnaire items
# Words that occur in the value labels of a rating scale.
WORDS_OF_DEGREE = _words("""
    agree disagree neutral neither very strongly somewhat slightly fairly quite extremely moderately moderate mild
    severe never rarely seldom sometimes often always daily weekly monthly good bad poor fair excellent low medium high
    little much less more satisfied dissatisfied likely unlikely important happy
    sehr eher nie oft très assez jamais souvent muy poco nunca siempre
""")
# In a table in long form, the names of the column of variables and of the column of values.
LONG_FORM_KEYS = _words("variable indicator measure parameter analyte metric attribute feature trait key")
LONG_FORM_VALUES = _words("value values obs+value result")

# Metadata that a program always writes beside the data. Each pair holds the names that identify the program, and then
# the names of its metadata columns.
METADATA_COLUMNS = (
    (_words("fid iid"), _words("fid iid pat mat sex phenotype")),  # PLINK
    (
        _words("startdate response+id"),  # Qualtrics
        _words("status progress duration+in+seconds finished locationlatitude locationlongitude q+recaptchascore"),
    ),
    (
        _words("start+date response+id"),  # Qualtrics, with the names in its second header row
        _words("response+type progress duration+in+seconds finished location+latitude location+longitude"),
    ),
)

# Signs of a table that has its variables in rows, and the names of the columns that annotate those variables.
VARIABLES_IN_ROWS = _words("""
    gene genes geneid gene+id gene+ids gene+name genename gene+symbol genesymbol hugo+symbol ensembl ensembl+id ensgene
    ensembl+gene+id entrez+id entrez+gene+id transcript transcript+id target+id tracking+id mirna id+ref probe probeid
    probe+id probeset probe+set+id probeset+id ilmn+id protein protein+id protein+ids majority+protein+ids protein+group
    uniprot otu otuid otu+id otus asv asv+id feature+id featureid taxon taxa taxonomy clade+name
""")
FEATURE_LABEL = (
    r"ENS[A-Z]*[GTP]\d{6,}.*|FB(gn|tr)\d+|WBGene\d+|AT[1-5CM]G\d{5}.*|Y[A-P][LR]\d{3}[WC].*|[NX][MRP]_\d+.*"  # genes
    r"|.+_at|ILMN_\d+|A_\d\d_P\d+|cg\d{8}|hsa-.+"  # probes
    r"|(sp|tr)\|.+|(?i:z?otu|asv)[_ ]?\d+|[dk]__.+|[ACGT]{50,}"  # proteins and taxa
)
GENE_SYMBOLS = _words(
    "a1bg a1cf a2m a2ml1 aaas aacs actb gapdh tp53 ddx11l1 wash7p tspan6 tnmd dpm1 xkr4 sox17 gnai3 mrpl15"
)
ANNOTATIONS = _words("""
    chr chrom chromosome seqnames start end stop strand length width pos position gene+length gene+start gene+end
    transcript+length effective+length entrez entrezid entrezgene taxid gc gc+content basemean log2foldchange logfc
    lfcse pvalue p+value padj fdr q+value
""")
# A name such as Start Site is an annotation too: it consists of at least one of these nouns, and any qualifiers.
ANNOTATION_NOUNS = _words("start end stop length position pos txstart txend cdsstart cdsend tss chromstart chromend")
ANNOTATION_QUALIFIERS = _words("site gene transcript tx cds exon peak chr chrom chromosome genomic feature bp of")
SPECTRAL_AXIS = re.compile(r"(wave ?(length|number)s?|raman shift|chemical shift|lambda|λ|wl)( \w+){0,2}|nm|cm 1|m z")

# The prefixes of MaxQuant's sample columns, in order of preference. All its other columns are annotations.
SAMPLE_PREFIXES = ("lfq intensity ", "reporter intensity corrected ", "reporter intensity ", "intensity ")
MAXQUANT_SIGNS = _words("protein+ids majority+protein+ids peptides razor+unique+peptides leading+razor+protein reverse")
DECOY_COLUMNS = _words("reverse contaminant potential+contaminant")
DECOY_PREFIXES = ("REV__", "CON__")

_PERIOD = re.compile(r"[XY]?(19|20)\d\d([-_ ]?[QMS]\d\d?|-\d\d)?( \[YR.*\])?")


def are_periods(names: Sequence[str]) -> bool:
    """Return True if most of the names are years, quarters or months, such as 1995, 2020-Q1 or `1995 [YR1995]`."""
    return sum(bool(_PERIOD.fullmatch(name.strip())) for name in names) > len(names) / 2
