import asyncio
import json
from contextlib import suppress
from ipaddress import ip_address, ip_network
from uuid import UUID

import httpx
import pytest
from hypothesis import strategies as st
from starlette.requests import HTTPConnection

from headcount.base.errors import BadRequest, Unprocessable
from headcount.base.http.decoding import MAX_NESTING, decode_body, decode_query, parse_json
from headcount.base.http.transfer import Upload
from headcount.domain.files.multipart import FileForm
from headcount.server.cookie import SessionCookie
from headcount.server.proxies import client_of
from headcount.server.routes import ROUTES
from tests.properties.strategies import CUTS, DAMAGE, JSON, TEXT, assert_storable, damaged, for_all, made_of, pieces

HEADER = st.text(st.characters(min_codepoint=32, max_codepoint=255), max_size=20)
FILE_NAMES = st.text(st.characters(codec="utf-8", exclude_categories=["Cc"], exclude_characters="%\\"), min_size=1)
CONTENT = made_of("a", "\r", "\n", "\r\n", "--", "\r\n--edg", "edge", "\0").filter(lambda text: "--edge" not in text)


def with_fields(kind, values):
    shapes = list(dict.fromkeys(shape for route in ROUTES if (shape := getattr(route, kind))))

    def of_shape(shape):
        names = st.sampled_from(
            [*shape.__struct_encode_fields__, *sorted(shape.ignored | shape.refused), "`x` - at `$"]
        )
        return st.tuples(st.just(shape), st.dictionaries(names, values, max_size=3))

    return st.sampled_from(shapes).flatmap(of_shape)


def connection(peer="10.0.0.1", **headers):
    raw = [(name.replace("_", "-").encode(), value.encode("latin-1")) for name, value in headers.items()]
    return HTTPConnection({"type": "http", "scheme": "http", "path": "/", "client": (peer, 1), "headers": raw})


def form_of(name, content):
    headers = {"Content-Type": "multipart/form-data; boundary=edge"}
    return httpx.Request("POST", "/", data={"note": "hi"}, files={"file": (name, content)}, headers=headers).read()


def read_form(chunks):
    async def arriving():
        for chunk in chunks:
            yield chunk

    async def read():
        form = FileForm(Upload("multipart/form-data; boundary=edge", 0, arriving()))
        content = b"".join([chunk async for chunk in form.content()])
        return form.filename, content, form.fields

    return asyncio.run(read())


@for_all(JSON, st.booleans(), examples=50)
def test_json_is_read_as_the_standard_library_writes_it(value, escaped):
    assert parse_json(json.dumps(value, ensure_ascii=escaped).encode()) == value


@for_all(made_of("[", "]", '{"a":', "}", '"', "\\u0000", "\\ud800", "\\", "1e999", "9" * 5000, "NaN", ",", "1"))
def test_any_body_is_storable_or_a_400(text):
    with suppress(BadRequest):
        assert_storable(parse_json(text.encode()))


@for_all(st.lists(st.booleans(), min_size=MAX_NESTING - 2, max_size=MAX_NESTING + 2), examples=20)
def test_nesting_is_refused_exactly_past_its_limit(levels):
    value = 0
    for is_list in levels:
        value = [value] if is_list else {"a": value}
    if len(levels) <= MAX_NESTING:
        assert parse_json(json.dumps(value).encode()) == value
    else:
        with pytest.raises(BadRequest):
            parse_json(json.dumps(value).encode())


@pytest.mark.slow
@for_all(with_fields("body_type", JSON), examples=500)
def test_any_fields_give_the_body_s_type_or_a_refusal(case):
    shape, fields = case
    with suppress(BadRequest, Unprocessable):
        assert isinstance(decode_body(json.dumps(fields).encode(), shape, []), shape)


@pytest.mark.slow
@for_all(with_fields("query_type", TEXT | made_of("1", "-", "e9", ".", ",", "null", "nan", "2031-03-14")), examples=500)
def test_any_parameters_give_the_query_s_type_or_a_refusal(case):
    shape, fields = case
    with suppress(BadRequest, Unprocessable):
        assert isinstance(decode_query(fields.items(), shape, []), shape)


@for_all(FILE_NAMES, CONTENT.map(str.encode), CUTS, examples=50)
def test_a_form_gives_its_file_however_it_arrives(name, content, cuts):
    assert read_form(pieces(form_of(name, content), cuts)) == (name, content, {"note": b"hi"})


@pytest.mark.slow
@for_all(DAMAGE, CUTS, examples=400)
def test_a_damaged_form_has_one_outcome_however_it_arrives(damage, cuts):
    def outcome(chunks):
        with suppress(BadRequest):
            return read_form(chunks)

    form = damaged(form_of("a.txt", b"Hello"), damage)
    assert outcome(pieces(form, cuts)) == outcome([form])


@for_all(HEADER, st.ip_addresses(v=4).filter(lambda each: each not in ip_network("10.0.0.0/8")), examples=50)
def test_nothing_that_a_client_claims_changes_its_address(claim, address):
    assert client_of(connection(x_forwarded_for=f"{claim}, {address}, 10.0.0.2"), ["10.0.0.0/8"]).address == str(
        address
    )
    assert client_of(connection(str(address), x_forwarded_for=claim), ["10.0.0.0/8"]).address == str(address)


@for_all(st.integers(0, 2**64 - 1), examples=20)
def test_every_address_of_one_ipv6_subscriber_is_one_client(host):
    assert client_of(connection(str(ip_address("2a00:1:2:3::") + host)), []).address == "2a00:1:2:3::/64"


@for_all(HEADER, HEADER, st.binary(min_size=1).map(bytes.hex), examples=50)
def test_the_session_s_cookie_is_found_among_any_others(before, after, token):
    cookie = SessionCookie.of_instance(UUID(int=1))
    ours = cookie.setting(connection(), token)["Set-Cookie"].partition(";")[0]
    assert cookie.read(connection(cookie=f"{before}; {ours}; {after}")) == token
