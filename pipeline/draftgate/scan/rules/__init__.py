"""Every rule. Where two match the same text, the earlier one names it."""

from draftgate.scan.rules import contexts, keys, plugins, providers

RULES = [*keys.RULES, *providers.RULES, *plugins.TOKEN_RULES, *contexts.RULES, *plugins.GUESS_RULES]
