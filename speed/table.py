"""Results as Markdown."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[dict[str, str]]

    def __str__(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows for column in row))
        body = [[row.get(column, "") for column in columns] for row in self.rows]
        lines = [f"| {' | '.join(line)} |" for line in (columns, ["---"] * len(columns), *body)]
        return "\n".join([f"## {self.title}", "", *lines, ""])
