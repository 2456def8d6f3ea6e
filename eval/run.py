"""Run a system on a benchmark, score it and print the report. The same command again carries on."""

import argparse
import asyncio
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from eval.harness import Evaluation, evaluate, folder_of
from eval.report import describe
from eval.systems import SYSTEMS
from searchos_nb.cli import terminal
from searchos_nb.cli.options import add_model_options, add_source_options, model_settings, source_settings
from searchos_nb.errors import BudgetSpent, SearchOSError


def _range(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)(?:-(\d+))?", text)):
        raise argparse.ArgumentTypeError("write it like 1-50, or 7 for one task")
    return int(match[1]), int(match[2] or match[1])


def _read(arguments: Sequence[str] | None) -> Evaluation:
    parser = argparse.ArgumentParser(prog="python -m eval.run", description=__doc__)
    add = parser.add_argument
    add("--benchmark", required=True, help="widesearch, gisa or a task file")
    add("--data", type=Path, help="a folder that holds the benchmark; without it, it is downloaded")
    add("--range", type=_range, default=(1, None), help="tasks by their place, as in 1-50 (default: all)")
    add("--system", choices=list(SYSTEMS), default=Evaluation.system, help="the product, an ablation or the baseline")
    add("--repeats", type=int, default=Evaluation.repeats, help="attempts at each task (default: %(default)s)")
    add("--parallel", type=int, default=Evaluation.parallel, help="attempts at once (default: %(default)s)")
    add("--usd", type=float, default=Evaluation.usd, help="for all attempts and the judge (default: %(default)s)")
    add("--task-usd", type=float, help="for one attempt (default: a session's budget)")
    add("--judge", help="for WideSearch: a litellm model, or 'exact' to accept only equal texts")
    add("--out", type=Path, help="the run's folder (default: eval_results/BENCHMARK-SYSTEM)")
    add_model_options(parser)
    add_source_options(parser)
    options = parser.parse_args(arguments)
    settings = model_settings(options) | source_settings(options)
    same = {name: value for name, value in vars(options).items() if name in Evaluation.__dataclass_fields__}
    return Evaluation(**same, first=options.range[0], last=options.range[1], settings=settings)


def main(arguments: Sequence[str] | None = None) -> None:
    asked = _read(arguments)
    try:
        folder = asyncio.run(evaluate(asked, terminal.print_stderr))
    except BudgetSpent as error:
        if folder_of(asked).scores():
            print(describe(folder_of(asked)))
        sys.exit(str(error))
    except SearchOSError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command carries on.")
    print(describe(folder))
    if failed := sum(line["status"] == "failed" for line in folder.scores()):
        sys.exit(f"{failed} of the attempts failed, and count as zero. The same command tries them again.")


if __name__ == "__main__":
    main()
