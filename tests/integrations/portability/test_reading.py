"""Packages as people write them."""

import base64
import re
import unicodedata
import zipfile
from io import BytesIO

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from headcount.base.errors import Unprocessable
from headcount.domain.skills.files import File
from headcount.integrations.portability import reader, recurrence, writer, yaml_text
from headcount.integrations.portability.contents import Contents, from_zip
from headcount.integrations.portability.fields import Reading
from headcount.integrations.portability.package import Company
from tests.support.packages import CAFE, page, zipped


def read(files):
    contents = Contents()
    for path, text in files.items():
        contents.add(path, File(text if isinstance(text, bytes) else text.encode()))
    return reader.read(contents, {})


def each_text(change):
    return {path: change(text) for path, text in CAFE.items()}


def edited(path, old, new):
    assert old in CAFE[path]
    return CAFE | {path: CAFE[path].replace(old, new)}


def upper_keys(text):
    return re.sub(
        r"(?m)^( *)(name|reportsTo|agents|budgetMonthlyCents|skills|owner):", lambda key: key[0].upper(), text
    )


AIDE = "agents/aide/AGENTS.md"
SAME = {
    "crlf": each_text(lambda text: text.replace("\n", "\r\n")),
    "byte-order mark": each_text(lambda text: "\ufeff" + text),
    "utf-16": each_text(lambda text: text.encode("utf-16")),
    "case of keys": each_text(upper_keys),
    "case of files": {path.swapcase() if "LICENSE" not in path else path: text for path, text in CAFE.items()},
    "snake case": edited(AIDE, "reportsTo", "reports_to"),
    "unquoted colon": edited("COMPANY.md", '"Serves: coffee"', "Serves: coffee"),
    "manager by name": edited(AIDE, "cook", "José Núñez"),
    "manager by decomposed name": edited(AIDE, "cook", unicodedata.normalize("NFD", "José Núñez")),
    "manager without accents": edited(AIDE, "cook", "jose nunez"),
    "manager by path": edited(AIDE, "cook", "../cook/AGENTS.md"),
    "manager by path from the root": edited(AIDE, "cook", "agents\\cook"),
    "manager by title": edited("agents/cook/AGENTS.md", "reportsTo: ceo", "reportsTo: Chief"),
    "one skill without a list": edited("agents/cook/AGENTS.md", "[brewing]", "brewing, paperclip"),
    "wrapping folders": {f"main/café/{path}": text for path, text in CAFE.items()} | {"main/x.txt": ""},
    "a repository's own AGENTS.md": CAFE | {"AGENTS.md": "Run the linter."},
}


@pytest.mark.parametrize("variant", SAME)
def test_it_gives_the_same_company_as_a_clean_package(variant):
    assert writer.write(read(SAME[variant])) == writer.write(read(CAFE))


def test_the_clean_package_says_what_it_seems_to():
    package = read(CAFE)
    assert {slug: agent.reports_to for slug, agent in package.agents.items()} == {
        "ceo": None,
        "cook": "ceo",
        "aide": "cook",
    }
    assert (package.company.description, package.tasks["taste"].project) == ("Serves: coffee", "menu")
    assert (list(package.routines), list(package.goals), package.warnings) == (["open"], ["brew-well"], [])


def test_sentences_stay_sentences():
    text = "---\nname: No\nversion: 1.10\ndescription: Café is #1 here # so they say\n"
    text += "goals:\n  - Grow: fast\n  - A: b: c\n---\n"
    company = read({"COMPANY.md": text}).company
    assert (company.name, company.version, company.goals) == ("No", "1.10", ["Grow: fast", "A: b: c"])
    assert company.description.startswith("Café is #1 here")


def test_a_team_gives_a_manager_to_members_that_name_none():
    team = page(name="Kitchen", manager="../../agents/cook/AGENTS.md", includes="[../../agents/new/AGENTS.md, ceo]")
    package = read(
        CAFE | {"teams/kitchen/TEAM.md": team, "agents/new/AGENTS.md": "Wash.", "agents/new/SOUL.md": "Calm."}
    )
    assert (package.agents["new"].reports_to, package.agents["ceo"].reports_to) == ("cook", None)
    assert package.agents["new"].instructions == "Wash.\n\n## SOUL.md\n\nCalm."


BOMB = "a: &a [x,x,x,x,x,x,x,x,x,x]\n" + "".join(
    f"{b}: &{b} [{f'*{a},' * 10}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)
FAULTS = {
    f"{AIDE}, line 3: there is no agent `cok`. Did you mean cook?": edited(AIDE, "cook", "cok"),
    f"{AIDE}, line 3: `Twin` could be the agent a or b": edited(AIDE, "cook", "Twin")
    | {f"agents/{slug}/AGENTS.md": page(name="Twin") for slug in "ab"},
    "line 4: `reportsTo` is given twice": edited(AIDE, "cook\n", "cook\nreports_to: ceo\n"),
    "goes round in a circle": edited("agents/ceo/AGENTS.md", "null", "aide"),
    f"agents/x/AGENTS.md, line 2: {AIDE} has the slug `aide` too": CAFE | {"agents/x/AGENTS.md": page(slug="aide")},
    ".paperclip.yaml, line 4: budgetMonthlyCents: Expected `int": edited(".paperclip.yaml", "500", "$5"),
    ".paperclip.yaml, line 4: `reportsTo` differs from agents/cook/AGENTS.md, line 3": edited(
        ".paperclip.yaml", "budgetMonthlyCents: 500", "reportsTo: aide"
    ),
    ".paperclip.yaml, line 4: indent with spaces": edited(".paperclip.yaml", "    budget", "\tbudget"),
    f"{AIDE}, line 1: the front matter that starts here has no closing": edited(AIDE, "---\n\n", ""),
    f"{AIDE}, line 2: this is not UTF-8": CAFE | {AIDE: page(name="Zoë").encode("latin-1")},
    ".headcount.yaml, line 5: the aliases expand": CAFE | {".headcount.yaml": BOMB},
    ".headcount.yaml, line 1: this has over 32 levels": CAFE | {".headcount.yaml": "a: " + "[" * 100 + "]" * 100},
    "There are 2 packages here": {"a/COMPANY.md": "", "b/COMPANY.md": ""},
    "This is not a package": {"notes.txt": ""},
    "costs.jsonl, line 2: this is not JSON": CAFE | {"costs.jsonl": "\n{"},
}


@pytest.mark.parametrize("message", FAULTS)
def test_what_is_ambiguous_or_wrong_is_refused_with_its_file_and_line(message):
    with pytest.raises(Unprocessable, match=re.escape(message)):
        read(FAULTS[message])


def unzip(files):
    return from_zip(base64.b64decode(zipped(files)["data"]))


@pytest.mark.parametrize("path", ["../up.md", "/etc/up.md", "a/../../up.md", "a\\..\\..\\up.md"])
def test_an_archive_cannot_leave_its_folder(path):
    with pytest.raises(Unprocessable, match="must stay inside"):
        unzip({path: ""})


def test_an_archive_is_refused_for_its_stated_size_and_unpacks_no_more_than_that():
    with zipfile.ZipFile(buffer := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("COMPANY.md", bytes(2**20))
    size = (2**20).to_bytes(4, "little")
    with pytest.raises(Unprocessable, match="at most 50,000 files and 200 MiB"):
        from_zip(buffer.getvalue().replace(size, (2**30).to_bytes(4, "little")))
    with pytest.raises(Unprocessable, match="cannot be read as a zip"):
        from_zip(buffer.getvalue().replace(size, (10).to_bytes(4, "little")))


def test_a_link_and_an_env_file_are_left_out():
    link = zipfile.ZipInfo("link")
    link.external_attr = 0o120777 << 16
    contents = unzip({link: "/etc/passwd", ".env": "KEY=1", "COMPANY.md": ""})
    assert (list(contents.files), list(contents.skipped)) == (["COMPANY.md"], ["link", ".env"])


@pytest.mark.parametrize(
    ("rule", "cron"),
    [
        ({"frequency": "weekly", "weekdays": ["Monday", "fri"], "time": {"hour": 8, "minute": 30}}, "30 8 * * 1,5"),
        ({"frequency": "hourly", "interval": 12}, "0 9,21 * * *"),
        ({"frequency": "monthly", "interval": 6, "monthDays": [15]}, "0 9 15 1,7 *"),
    ],
)
def test_an_older_schedule_becomes_cron(rule, cron):
    assert recurrence.trigger_of({"recurrence": rule}).cron_expression == cron
    with pytest.raises(ValueError, match="no end"):
        recurrence.trigger_of({"recurrence": rule | {"count": 3}})


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=20)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.dictionaries(TEXT, VALUES, min_size=1, max_size=3))
def test_what_is_written_reads_back_the_same_here_and_in_another_reader(value):
    text = yaml_text.write({"metadata": value})
    assert Reading("f", {}).fields(yaml_text.parse(text, "f"), Company, ())["metadata"] == value
    assert yaml.safe_load(text) == {"metadata": value}


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.sampled_from(list(CAFE)), st.integers(0, 150), st.text("-:[]{}&*!|>'\"#, \n\ta1?%@é", max_size=6))
def test_a_slip_of_the_hand_is_read_or_refused_and_never_crashes(path, at, slip):
    try:
        package = read(CAFE | {path: CAFE[path][:at] + slip + CAFE[path][at:]})
    except Unprocessable as refusal:
        assert re.search(r"line \d+|SKILL.md", refusal.message)  # noqa: PT017 - either outcome is right
    else:
        assert len(package.agents) == 3
