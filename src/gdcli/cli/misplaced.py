"""What to say of an option that belongs to another command."""

import click

from gdcli.problem.errors import listing

_REASONS = {
    "fit": {
        "--global --proof-effort": "A fit searches for the best minimum by default, but cannot "
        "prove it. Another --seed searches again.",
        "--maximize": "To maximize a log-likelihood, give it as --likelihood.",
        "--x --ignore": "A --model names the columns that it uses.",
    },
    "minimize": {"--integer --choice": "The variables of a formula are continuous."},
    "train": {
        "--by": "A network takes the groups' column as an input. --where trains on one group.",
        "--loss": "A network's loss follows from its --task.",
        "--weights --sigma": "A network counts every row alike.",
    },
    "predict": {"--by --level --model --fix --let": "The saved fit has settled that."},
    "tune": {"--subject-to": "Have the program fail at a setting that is not allowed."},
}


def explained(error: click.NoSuchOption) -> str:
    """Click's own message, if no command has the option."""
    ctx, option = error.ctx, error.option_name
    if not (ctx and ctx.parent and isinstance(group := ctx.parent.command, click.Group)):
        return error.format_message()
    commands = filter(None, (group.get_command(ctx, name) for name in group.list_commands(ctx)))
    owners = [str(c.name) for c in commands if any(option in param.opts for param in c.params)]
    if not owners:
        return error.format_message()
    reasons = _REASONS.get(str(ctx.command.name), {})
    reason = [text for options, text in reasons.items() if option in options.split()]
    return " ".join([f"{option} is for {listing(owners)}, not for {ctx.command.name}.", *reason])
