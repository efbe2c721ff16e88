import pytest

from headcount.base import front_matter
from headcount.base.errors import Unprocessable

CLEAN = '---\nname: "2024"\ndescription: "Use when: a café asks"\ntags: [a, b]\n---\nThe body.\n'
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))


def read(content):
    return front_matter.read(content, "SKILL.md", texts=("name", "description"), others=("tags",))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        ("\n" + CLEAN.replace("---\n", "---  \n")).encode(),
        CLEAN.replace("name", "Name").replace("tags", "TAGS").encode(),
        CLEAN.replace('"', "").encode(),
        CLEAN.replace('"', "").replace("a café", "a\n  café").encode(),
    ],
)
def test_each_way_of_writing_it_gives_the_same_document(content):
    document = read(content)
    assert document.fields == {"name": "2024", "description": "Use when: a café asks", "tags": ["a", "b"]}
    assert document.body == "The body.\n"
    assert not read(front_matter.write(document.fields, document.body).encode()).forgiven


@pytest.mark.parametrize(
    ("source", "says"),
    [
        ("name: a\nName: b\n", "line 3: `name` is given twice"),
        ('description: Use: it\n  often\nname: "open\n', "line 4"),
        ("name: [a, b]\n", "line 2: `name` must be text"),
        ("- a\n", "line 2: the front matter must be lines"),
        ("a: !!python/object:os.system {}\n", "line 2"),
        ('a: "\\0"\n', "line 2: this escape"),
        ("a: !!bool maybe\n", "cannot be read as YAML"),
        ("a: " + "[" * 400 + "]" * 400 + "\n", "line 2: the front matter has over 32 levels"),
        ("a: &a [*a]\n", "expands to over"),
        (BOMB, "expands to over"),
        ("a: b\n" * 4000, "over 16,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_file_and_line(source, says):
    with pytest.raises(Unprocessable, match=r"^SKILL\.md, line") as refusal:
        read(f"---\n{source}---\n".encode())
    assert says in refusal.value.message


def test_text_that_is_unclosed_or_not_unicode_is_refused_and_plain_markdown_is_not():
    with pytest.raises(Unprocessable, match=r"line 1: .* no closing"):
        read(b"---\nname: a\n")
    with pytest.raises(Unprocessable, match="line 2: this is not UTF-8"):
        read("---\nname: café\n---\n".encode("cp1252"))
    assert read(b"# Title\n").fields == {}
