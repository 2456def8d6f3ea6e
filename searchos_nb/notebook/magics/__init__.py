"""%research, %steer, %ask, %wait, %brief and %searchos."""

from IPython.core.interactiveshell import InteractiveShell

from searchos_nb.notebook.magics.completion import complete_options, complete_searchos
from searchos_nb.notebook.magics.magics import SearchOSMagics
from searchos_nb.notebook.magics.rewriting import rewrite


def register(shell: InteractiveShell) -> None:
    shell.register_magics(SearchOSMagics(shell))
    if rewrite not in shell.input_transformers_cleanup:
        shell.input_transformers_cleanup.append(rewrite)
        shell.set_hook("complete_command", complete_searchos, str_key="%searchos")
        shell.set_hook("complete_command", complete_options, re_key=r"^(.*=\s*)?%%?research\b")
