"""The headings under which --help lists the options, by purpose."""

import click

_SECTIONS = {
    "The problem": "--model --y --x --ignore --task --maximize --subject-to --bounds --fix --let "
    "--choice --integer --log --metric --at --solve --new-values",
    "Groups and derived values": "--by --derived",
    "Errors and intervals": "--sigma --weights --sigma-x --loss --trials --likelihood --interval "
    "--level",
    "The network": "--hidden --activation --weight-decay --validation --patience --backprop",
    "Reading the file": "--sheet --stack --where --skip --sep --columns --missing --encoding "
    "--decimal --dates --keep-totals",
    "Aiming at a target": "--input --target --round",
    "The search": "--x0 --method --lr --sweep --global --proof-effort --budget --precision "
    "--max-iter --epochs --batch-size --seed",
    "A method's constants": "--schedule --decay --momentum --beta1 --beta2 --eps --noise",
    "Running the program": "--jobs --scheduler --timeout --journal --accept-changes",
    "Pictures": "--plot --save-plot --xlim --ylim --xscale --yscale --title --xlabel --ylabel "
    "--error-bars --layout",
    "Output": "--json --rows --trace --output --help",
}


def write_sections(
    ctx: click.Context, options: list[click.Option], formatter: click.HelpFormatter
) -> None:
    records = {option.opts[0]: option.get_help_record(ctx) for option in options}
    for heading, names in _SECTIONS.items():
        if rows := [row for name in names.split() if (row := records.get(name))]:
            with formatter.section(heading):
                formatter.write_dl(rows)
