"""How a command's words are told apart into options and arguments."""

import re
from collections import Counter

import click

lazy from gdcli.cli.sections import write_sections


class Command(click.Command):
    """Refuses a repeat of an option that takes one value, of which Click would keep the last."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and _takes_one_value(option) and not ctx.resilient_parsing:
                ctx.fail(f"{option.opts[0]} is given {times} times, and takes one value.")
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        write_sections(ctx, options, formatter)


class FormulaCommand(Command):
    """A command whose argument may begin with a minus."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = (param for param in self.params if isinstance(param, click.Option))
        take_value = {name for option in options if not option.is_flag for name in option.opts}
        shielded = [
            f" {word}" if re.match("-[^-]", word) and before not in take_value else word
            for before, word in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, ["--help" if word == " -h" else word for word in shielded])


def _takes_one_value(param: click.Parameter) -> bool:
    return isinstance(param, click.Option) and not (param.multiple or param.is_flag)
