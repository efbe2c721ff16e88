import pytest

from headcount.base.text_files import decode_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_an_editor_saved_it(encoding, line_end):
    assert decode_text(f"# Größe{line_end}two{line_end}".encode(encoding)) == "# Größe\ntwo\n"
