"""The options that say how to read a data file."""

from click import option

from gdcli.cli.options import group

reading = group(
    option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or number."),
    option(
        "--stack",
        metavar="[COLUMNS]",
        is_flag=False,
        flag_value="",
        help="Turn columns of replicates into rows: those given, or those found.",
    ),
    option(
        "--where",
        multiple=True,
        metavar="CONDITION",
        help="Keep only these rows, as in 'state == treated and t >= 7'.",
    ),
    option("--skip", type=int, metavar="N", help="Use the first table after N lines."),
    option("--sep", metavar="SIGN", help="What parts the cells: a sign, tab or space."),
    option(
        "--columns",
        metavar="NAMES",
        multiple=True,
        help="Name the columns, as in t,v, in place of any header.",
    ),
    option(
        "--missing",
        metavar="TEXT",
        multiple=True,
        help="A cell that means no value, such as -999. Repeat it for more.",
    ),
    option("--encoding", metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252."),
    option("--decimal", metavar="MARK", help="point or comma: settles a number such as 1,234."),
    option(
        "--dates",
        metavar="ORDER",
        help="dmy, mdy or ymd: settles a date such as 03/04/2025. none: 20240131 is a number.",
    ),
)
