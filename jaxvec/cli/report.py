"""Turn a sweep into a table with intervals and tests, and into plots."""

from dataclasses import dataclass

import jaxvec
from jaxvec._io import files
from jaxvec.cli.parsing import parse
from jaxvec.cli.printing import Output
from jaxvec.config.options import option
from jaxvec.config.tools import OutputOptions, ReportOptions
from jaxvec.errors import JaxvecError

USAGE = "jaxvec report SWEEP_DIR [--format=FORMAT] [--output=FILE] [--plot=FILE --x=FLAG]"

_SUFFIXES = {".md": "markdown", ".tex": "latex", ".csv": "csv", ".json": "json", ".jsonl": "json"}


@dataclass(frozen=True)
class Showing(Output, OutputOptions):
    format: str | None = option(
        None,
        "Of the table: terminal, or what the output is named as.",
        choices=("terminal", "markdown", "latex", "csv", "json"),
    )
    output: str | None = option(None, "Write the table to this file.")
    plot: str | None = option(None, "Also draw the scores into this PNG, SVG or PDF file.")
    x: str | None = option(None, "Against this varied flag, or `seconds` of training.")


def main(arguments: list[str]) -> None:
    (folder,), given = parse(arguments, USAGE, [ReportOptions, Showing], 1, 1)
    chosen = Showing(**Showing.take(given))
    if chosen.x and not chosen.plot:
        raise JaxvecError("--x needs --plot=FILE.")
    if chosen.json and chosen.format not in (None, "json"):
        raise JaxvecError("Give --json or --format, not both.")
    files.all_free({"output": chosen.output, "plot": chosen.plot}, chosen.overwrite)
    output = files.path_of(chosen.output) if chosen.output else None
    report = jaxvec.report(folder, **given)
    if chosen.plot:
        report.plot(chosen.plot, chosen.x, chosen.overwrite)
    named = output and _SUFFIXES.get(output.suffix.lower())
    text = report.text("json" if chosen.json else chosen.format or named or "terminal")
    if not output:
        return print(text)
    with files.writing(output) as stream:
        stream.write(f"{text}\n".encode("utf-8", "backslashreplace"))
    return None
