"""Takes out code for simulators, such as a trace to a file, that these parameters switch off."""

from pyslang import ast, syntax

from evoharness.eda_flow.design import Parameters
from evoharness.eda_flow.frontend.preprocess import preprocess
from evoharness.eda_flow.frontend.screen import forbidden_calls
from evoharness.eda_flow.frontend.slang import Compiled, Node, find
from evoharness.eda_flow.frontend.sources.files import Source
from evoharness.eda_flow.frontend.verilog import line_at


def without_unused_calls(source: Source, top: str, parameters: Parameters) -> Source:
    """A module or a `generate` block that has a forbidden call, and is not used, loses its body.

    It then fails to elaborate wherever it is used. Every line stays where it was.
    """
    plain = preprocess(source.text, synthesis=True)
    if not (calls := {line_at(plain, offset) for offset in forbidden_calls(plain)}):
        return source
    compiled, lines = Compiled(plain, top, parameters), list(source.lines)

    def line_of(node: Node) -> int:
        return compiled.sources.getLineNumber(node.sourceRange.start)

    scopes = find(compiled.top, ast.SymbolKind.InstanceBody, ast.SymbolKind.GenerateBlock)
    used = {line_of(scope.syntax) for scope in scopes}
    kinds = syntax.SyntaxKind.ModuleDeclaration, syntax.SyntaxKind.GenerateBlock
    for scope in find(compiled.tree.root, *kinds):
        if line_of(scope) not in used and scope.members:
            first = line_of(scope.members[0])
            last = compiled.sources.getLineNumber(scope.members[-1].sourceRange.end)
            if calls.intersection(body := range(first, last + 1)) and first > line_of(scope):
                calls.difference_update(body)
                for number in body:
                    text = "this_code_is_only_in_the_original_files stop ();" * (number == first)
                    lines[number - 1] = lines[number - 1]._replace(text=text)
    return Source(lines)
