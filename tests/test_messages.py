import ast
import pickle
import re
from pathlib import Path

import pytest
from markets import unsold

import comparand as cp
from comparand.messages import as_flag, worded

SOURCE = Path(cp.__file__).parent


def literals(path):
    """Each string that is not a docstring, with 'x' for what an f-string fills in."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            yield "".join(p.value if isinstance(p, ast.Constant) else "x" for p in node.values)
        elif isinstance(node, ast.Constant) and node not in docstrings:
            yield str(node.value)


def test_only_the_command_line_speaks_in_flags():
    exempt = ("cli/", "messages.py")
    assert not [
        (path.name, text)
        for path in SOURCE.rglob("*.py")
        if not path.relative_to(SOURCE).as_posix().startswith(exempt)
        for text in literals(path)
        if re.search(r"(?<![\w-])--[a-z]", text)
    ]


def test_python_is_told_of_keywords(model, market, homes):
    with pytest.raises(cp.ComparandError, match=r"^as_of=.*not a clear date"):
        model.value(unsold(homes), as_of="soon")
    values = model.value(market.drop("truth").head(9))
    assert "For a test, use held_out=True." in values.notices[-1]
    assert "use held_out=True." in cp.report(values).html()


def test_an_error_keeps_its_options_from_one_process_to_another(market):
    with pytest.raises(cp.ComparandError) as caught:
        cp.fit(market, seed=-1)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert worded(copy.message, as_flag).startswith("--seed must not")
