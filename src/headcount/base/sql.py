"""Building a query whose conditions depend on the request, with every value still a parameter."""

from headcount.base.http.shapes import Page


class Conditions:
    def __init__(self, *args: object) -> None:
        """`args` are the parameters that the query's fixed text already numbers."""
        self.args = list(args)
        self._conditions: list[str] = []

    def param(self, value: object) -> str:
        self.args.append(value)
        return f"${len(self.args)}"

    def add(self, condition: str) -> None:
        self._conditions.append(condition)

    def given(self, condition: str, value: object) -> None:
        """Add the condition, with `{0}` standing for the value, unless the value is None."""
        if value is not None:
            self.add(condition.format(self.param(value)))

    def page(self, page: Page) -> str:
        return f"LIMIT {self.param(page.limit)} OFFSET {self.param(page.offset)}"

    def __str__(self) -> str:
        return " AND ".join(self._conditions) or "true"
