import pytest

from headcount.runtimes.run_log import LogPage, read_log

LINES = ['{"chunk":"é"}\n', '{"chunk":"' + "x" * 50 + '"}\n', '{"chunk":"z"}\n']
WHOLE = "".join(LINES)
SIZE = len(WHOLE.encode())


@pytest.fixture
def run_dir(tmp_path):
    (tmp_path / "log.ndjson").write_bytes(WHOLE.encode() + b'{"chunk":"still being wri')
    return tmp_path


def test_there_is_no_page_before_there_is_a_log(tmp_path):
    assert read_log(tmp_path, 0, 100) is None


@pytest.mark.parametrize("limit", [0, 1, 15, 16, 70, 80, 10_000])
def test_pages_are_whole_lines_that_add_up_to_the_log(run_dir, limit):
    pages, offset = [], 0
    while offset is not None:
        pages.append(page := read_log(run_dir, offset, limit))
        assert page.content.endswith("\n")
        assert len(page.content.encode()) <= limit or page.content in LINES
        offset = page.next_offset
    assert "".join(page.content for page in pages) == WHOLE
    assert pages[-1].end_offset == SIZE


def test_an_offset_inside_a_line_skips_to_the_next(run_dir):
    assert read_log(run_dir, 11, 10_000) == LogPage(LINES[1] + LINES[2], None, SIZE)


@pytest.mark.parametrize("offset", [SIZE, SIZE + 3, 10**30])
def test_past_the_last_whole_line_there_is_nothing(run_dir, offset):
    page = read_log(run_dir, offset, 100)
    assert (page.content, page.next_offset) == ("", None)
