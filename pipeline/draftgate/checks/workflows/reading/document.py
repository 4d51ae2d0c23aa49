"""A workflow or an action, in which each value knows its place."""

from dataclasses import dataclass

import yaml

from draftgate.policy import parsing


@dataclass(frozen=True)
class Value:
    """Whatever is missing, or has another shape than is asked for, reads as empty."""

    node: yaml.Node | None = None
    key: yaml.Node | None = None

    def __bool__(self) -> bool:
        return self.node is not None

    def __getitem__(self, name: str) -> "Value":
        return self.entries.get(name, Value())

    @property
    def entries(self) -> dict[str, "Value"]:
        pairs = self.node.value if isinstance(self.node, yaml.MappingNode) else []
        return {Value(key).text: Value(node, key) for key, node in pairs}

    @property
    def items(self) -> list["Value"]:
        return list(map(Value, self.node.value)) if isinstance(self.node, yaml.SequenceNode) else []

    @property
    def text(self) -> str:
        return self.node.value if isinstance(self.node, yaml.ScalarNode) else ""

    @property
    def names(self) -> list[str]:
        """Returns what `on`, `needs` or `types` names, as one word, a list or the keys of a mapping."""
        return [self.text] if self.text else [item.text for item in self.items] or list(self.entries)

    @property
    def texts(self) -> dict[str, str]:
        return {name: value.text for name, value in self.entries.items()}

    @property
    def start(self) -> tuple[int, int]:
        """Returns the row and the column of its key, or else its own. Both count from 0."""
        node = self.key or self.node
        assert node is not None
        return node.start_mark.line, node.start_mark.column

    @property
    def is_literal(self) -> bool:
        """Returns whether it is a `|` block, whose lines are those of the file."""
        return isinstance(self.node, yaml.ScalarNode) and self.node.style == "|"


def parse(content: str) -> Value:
    """A document that is no YAML reads as empty."""
    try:
        # This holds it to the limits on depth and aliases.
        parsing.from_yaml(content)
        return Value(yaml.compose(content, getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
    except (ValueError, yaml.YAMLError):
        return Value()


def upstream(jobs: Value, name: str) -> list[str]:
    """Returns the jobs that must end before this one starts."""
    found = [name]
    for one in found:
        found += [needed for needed in jobs[one]["needs"].names if needed not in found]
    return found[1:]
