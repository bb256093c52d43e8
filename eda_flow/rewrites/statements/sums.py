"""Writes a shared sum out in the sums that read it, so that each becomes one compressor tree.

Synthesis merges a chain of additions only while each result has a single reader. So all readers but
one get the operands themselves, and the last keeps the name.
"""

from evoharness.eda_flow.frontend.slang import Node, find
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.source.parsed import Parsed
from evoharness.eda_flow.rewrites.statements.expressions import (
    Expression,
    Kind,
    Syntax,
    bare,
    calls_function,
    depends_on_width,
    has_own_sign,
    is_parenthesized,
    mentions,
    operator_of,
    with_parentheses,
)
from evoharness.eda_flow.rewrites.statements.layout import Change, Writer, derived_name, member_of
from evoharness.eda_flow.rewrites.statements.signals import (
    Signal,
    is_clocked,
    is_initial,
    sensitivity_list,
)

_UNCONDITIONAL = (
    Syntax.ExpressionStatement,
    Syntax.SequentialBlockStatement,
    Syntax.TimingControlStatement,
)


def reorder_sum(parsed: Parsed, subject: str) -> Change:
    shared = Signal(parsed, subject)
    owner, value = _definition(shared)
    terms = _terms(value)
    if len(terms) < 2 or depends_on_width(value) or calls_function(value):
        raise NotApplicable(f"`{shared.name}` is not a plain sum")
    constants = (name.symbol for name in find(value, Expression.NamedValue))
    if value.type.isSigned and any(symbol.kind == Kind.Parameter for symbol in constants):
        raise NotApplicable(f"another value of a parameter could make `{shared.name}` unsigned")
    readers = _readers(shared, owner, value)
    if len(readers) == len(shared.mentions) - len(shared.writes):
        readers = readers[:-1]
    if not readers:
        raise NotApplicable(f"no two statements share the sum `{shared.name}`")
    writer = Writer(parsed, shared.module)
    operands = [parsed.written(with_parentheses(term)) for term in terms]
    if not all(_is_visible(shared, owner, term) for term in terms):
        operands = _name_early_part(shared, writer, owner, value)
    for reader in readers:
        # Its own operands go first, or synthesis would find the shared sum again.
        own = [
            parsed.written(with_parentheses(term))
            for term in _terms(reader)
            if not shared.is_named_by(term)
        ]
        start = parsed.span(reader).start
        writer.edits.replace(parsed.span(reader), " + ".join([*own, *operands]))
        comment = f"// {shared.name} is written out, so that this is a single adder"
        line = parsed.text.rfind("\n", 0, start) + 1
        writer.edits.add_before(line, [comment], writer.edits.indent_at(start))
    description = f"Add the operands of `{shared.name}` directly in the sums that read it"
    return Change(writer.edits.result(), description)


def _terms(expression: Node) -> list[Node]:
    """The operands of a chain of `+`."""
    expression = bare(expression)
    if operator_of(expression) != "Add":
        return [expression]
    left, right = bare(expression.left), bare(expression.right)
    return [*([left] if is_parenthesized(left) else _terms(left)), right]


def _definition(signal: Signal) -> tuple[Node, Node]:
    """The owner and the value of a signal's only assignment, which must be unconditional."""
    if signal.symbol.kind == Kind.Net and signal.symbol.initializer and not signal.writes:
        return signal.symbol, bare(signal.symbol.initializer)
    if len(signal.writes) == 1:
        owner, write = signal.writes[0]
        statement = write.syntax.parent if write.syntax else None
        while statement and statement.kind in _UNCONDITIONAL:
            statement = statement.parent
        is_always = statement is member_of(owner.syntax) and signal.is_beside(owner)
        is_wire = not (is_clocked(owner) or is_initial(owner) or write.isNonBlocking)
        is_plain = signal.is_named_by(write.left) and not write.isCompound
        is_written = signal.parsed.is_written(write) and not signal.is_conditional(owner.syntax)
        if is_always and is_wire and is_plain and is_written:
            return owner, bare(write.right)
    raise NotApplicable(f"`{signal.name}` is not one combinational expression")


def _readers(shared: Signal, definer: Node, value: Node) -> list[Node]:
    """The sums in which its operands can stand for it, whatever the parameters."""
    parsed, found = shared.parsed, list[Node]()
    for owner, code in shared.users:
        if not shared.is_beside(owner) or sensitivity_list(owner):
            continue
        writes = [(w.left, w.right) for w in find(code, Expression.Assignment) if not w.isCompound]
        pairs = [(shared.neighbour(left), bare(right)) for left, right in writes]
        if owner.kind == Kind.Net:
            pairs = [(Signal(parsed, shared.scope.path + owner.name), bare(code))]
        changed = _changed_by(owner) if owner is not definer else set()
        if changed & {name.symbol.name for name in mentions(value)}:
            continue
        for target, total in pairs:
            terms = _terms(total)
            if (
                target
                and len(terms) > 1
                and sum(map(shared.is_named_by, terms)) == 1
                and _is_no_wider(target, shared)
                and total.type.isSigned == value.type.isSigned == shared.symbol.type.isSigned
                and not depends_on_width(total)
                and parsed.is_written(total)
                and not shared.is_conditional(total)
                and (owner is not definer or parsed.span(total) > parsed.span(value))
            ):
                found.append(total)
    return found


def _is_no_wider(target: Signal, shared: Signal) -> bool:
    """A wider sum would see the carry that the shared one drops."""
    widths = target.fixed_width, shared.fixed_width
    return widths[0] <= widths[1] if widths[0] and widths[1] else target.is_like(shared)


def _changed_by(owner: Node) -> set[str]:
    """The variables whose values depend on where in a block they are read."""
    writes = find(owner, Expression.Assignment) if owner.kind == Kind.ProceduralBlock else []
    return {n.symbol.name for w in writes if not w.isNonBlocking for n in mentions(w.left)}


def _is_visible(shared: Signal, owner: Node, term: Node) -> bool:
    """Whether another statement would read the same value under the same names."""
    changed = _changed_by(owner)
    return all(shared.neighbour(n) and n.symbol.name not in changed for n in mentions(term))


def _name_early_part(shared: Signal, writer: Writer, owner: Node, value: Node) -> list[str]:
    """Sums the block's own variables, and the registers, under a name. Gives the new operands."""
    parsed = shared.parsed
    early, late = list[str](), list[str]()
    for term in _terms(value):
        signal = shared.neighbour(term)
        is_register = signal and any(is_clocked(block) for block, _ in signal.writes)
        is_early = is_register or not _is_visible(shared, owner, term)
        (early if is_early else late).append(parsed.written(with_parentheses(term)))
    if not late or any(has_own_sign(term) != value.type.isSigned for term in _terms(value)):
        raise NotApplicable(f"the operands of `{shared.name}` cannot be read outside its block")
    name = writer.edits.fresh(derived_name(shared.name, "early"))
    writer.declare_after([shared.symbol.syntax], [f"{shared.declaration(writer.variable, name)};"])
    statement = shared.writes[0][1]
    writer.edits.add_before(parsed.span(statement).start, [f"{name} = {' + '.join(early)};"])
    writer.edits.replace(parsed.span(value), " + ".join([name, *late]))
    return [name, *late]
