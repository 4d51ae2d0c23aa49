"""Every rule. Where two match the same text, the earlier one names it."""

from draftgate.scan.rules import keys, plugins

RULES = [*keys.RULES, *plugins.RULES]
