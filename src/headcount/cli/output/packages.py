"""What a package brings, in words."""

from headcount.cli.client.api import Json
from headcount.cli.output.printer import Columns, Printer

_NOUNS = {"formerAgents": "former agents", "workProducts": "work products"}


def counted(counts: Json) -> str:
    nouns = ((number, _NOUNS.get(name, name)) for name, number in counts.items())
    return ", ".join(f"{number:,} {noun[:-1] if number == 1 else noun}" for number, noun in nouns) or "nothing new"


def print_needs(out: Printer, inputs: list[Json], commands: list[Json]) -> None:
    if inputs:
        out.heading("Values that it asks for")
        columns: Columns = {
            "NAME": lambda each: each["key"],
            "KIND": lambda each: f"{each['kind']}, {'supplied' if each['isSupplied'] else each['requirement']}",
            "FOR": lambda each: ", ".join(each["usedBy"]),
        }
        out.table(columns, inputs)
    if commands:
        out.heading("What could run")
    # Never in a table, which would cut what is to be accepted.
    for each in commands:
        out.say(f"The {each['kind']} {each['name']}, {each['setting']}:")
        out.paragraph(each["value"])
