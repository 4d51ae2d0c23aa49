"""Scripts that run in the project's interpreter. They import nothing from draftgate."""
