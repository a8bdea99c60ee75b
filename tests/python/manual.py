"""The examples in the README and docs/*.md.

A page's `sh`, `python` and `c` blocks run in turn, in a folder that starts with only `examples`.
Its Python blocks share their names, and a C block is a whole program. A `text` block is what the
example before it printed, with `...` for any text. A comment on the line above an example takes it
out of the page's sequence:

    <!-- not run: REASON -->      it is skipped, as for a command that installs
    <!-- public data: FILES -->   it runs alone, beside those files of ../shared/data, if they exist
"""

import re
from dataclasses import dataclass

from planted import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(
    r"^(?:<!-- (?P<mark>not run|public data): (?P<detail>[^\n]+) -->\n)?"
    r"```(?P<language>[^\n]*)\n(?P<body>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Example:
    line: int
    language: str
    code: str
    mark: str | None
    detail: str | None
    output: str | None = None


def examples_of(text):
    examples = []
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start("body"))
        if block["language"] == "text":
            assert examples, f"line {line}: output without an example"
            assert examples[-1].output is None, f"line {line}: output without an example"
            examples[-1].output = block["body"]
        else:
            runnable = block["language"] in ("sh", "python", "c")
            assert runnable or block["mark"] == "not run", f"line {line}: unknown language"
            examples.append(Example(line, *block.group("language", "body", "mark", "detail")))
    assert not re.search("```|~~~", BLOCK.sub("", text)), "a block is indented or not closed"
    return examples


def matches(shown, printed):
    pattern = ".*".join(map(re.escape, re.sub(r"(?m)^\.\.\.\n", "...", shown).strip().split("...")))
    return re.fullmatch(pattern, printed.strip(), re.DOTALL) is not None
