"""Schemathesis's requests, fitted to a world so that they get past "not found", and made harmless."""

import re

from tests.server.fuzzing import free_form
from tests.server.fuzzing.generation import some_of

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# Fields whose names do not end in the name of the world's id.
_MEANS = {"parentId": "issueId", "reportsTo": "agentId", "descendantOf": "issueId", "serverId": "toolServerId"}
# What a generator is slow to think of.
_ODD = {
    str: [
        *("a\0b", "a\ud800") * 4,
        *("", " ", "\0", "a\ud800", "\r\n", "%_\\", "{0}", "{{a}}", "-x", "../x", "²", "٣", "İß", "\u202e😀", "\uffff"),
        *("9" * 40, "NaN", "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2999-12-31", "1970-01-01"),
    ],
    int: [0, -1, 2**31 - 1, 2**31, 2**53, 2**63, 10**11, 10**40],
    float: [1e308, -1e308, 5e-324],
}
_OF_OTHER_TYPES = [None, True, 1.5, [], [[]], {}, {"": {}}]


def example(operation, route, world):
    body = world.example(route).body
    if route.uploads:
        body = {"file": body.content}
    return _case(operation, route, _path_ids(route, world), {}, {}, body)


def fitted(case, route, world, chance):
    path, query, body = _path_ids(route, world), dict(case.query or {}), case.body
    if path and chance.random() < 0.1:
        name = chance.choice(list(path))
        path[name] = (case.path_parameters or {}).get(name, "none")
    if chance.random() < 0.7:
        query = some_of(query, chance)
    query = _map(query, lambda name, value: _real_id(name, value, world, chance, is_text=True))
    # With every field generated, one of them nearly always breaks a rule, and the rest are never used.
    if isinstance(body, dict) and route.body_type and chance.random() < 0.6:
        body = world.example(route).body | some_of(body, chance)
    if route.body_type and chance.random() < 0.5 and (typed := free_form.filled(route.body_type, chance)):
        body = world.example(route).body | typed
    usual = str(world.example(route).body)
    body = _map(body, lambda name, value: value if str(value) in usual else _real_id(name, value, world, chance))
    if chance.random() < 0.4:
        query, body = (_map(part, lambda _, value: _odd(value, chance)) for part in (query, body))
        # An address cannot hold half a character, only bytes that are not UTF-8.
        query = _map(query, lambda _, value: b"\xed\xa0\x80" if value == "a\ud800" else value)
    if not route.uploads:
        body = _harmless(body, route, world)
    return _case(case.operation, route, path, query, dict(case.headers or {}), case.body if route.uploads else body)


def _case(operation, route, path, query, headers, body):
    kind = "multipart/form-data" if route.uploads else "application/json"
    content = {"body": body, "media_type": kind} if operation.body and body is not None else {}
    headers = {name: value for name, value in headers.items() if name.lower() != "authorization"}
    return operation.Case(path_parameters=path, query=query, headers=headers, **content)


def _path_ids(route, world):
    ids = world.ids | world.other_ids.get(str(route), {})
    return {name: ids[name] for name in route.path_params}


def _map(value, change, name=""):
    """`change` gets each leaf, with the name of the field that holds it."""
    if isinstance(value, dict):
        return {key: _map(item, change, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_map(item, change, name) for item in value]
    return change(name, value)


def _real_id(name, value, world, chance, is_text=False):
    is_id = isinstance(value, str) and (_UUID.fullmatch(value) or (is_text and name.endswith("Id")))
    if not is_id or chance.random() < 0.1:
        return value
    ids = world.ids | (world.spare if chance.random() < 0.5 else {})
    wanted = _MEANS.get(name, name).lower().removesuffix("s")
    fitting = [real for kind, real in ids.items() if wanted.endswith(kind.lower())]
    return chance.choice(fitting or [ids[kind] for kind in ("companyId", "agentId", "projectId", "goalId", "issueId")])


def _odd(value, chance):
    if chance.random() > 0.3:
        return value
    return chance.choice(_ODD[type(value)] if type(value) in _ODD and chance.random() < 0.8 else _OF_OTHER_TYPES)


def _harmless(body, route, world):
    """The sandbox would hold them, but no generated command is run, and no generated address or folder is opened."""
    usual = world.example(route).body or {}
    # The server under test, which has no such route.
    address = f"http://localhost:{world.company.board.http.base_url.port}/api/nowhere"
    folder = world.company.folder / "empty"
    folder.mkdir(exist_ok=True)
    fixed = {
        **dict.fromkeys(("command", "args", "extraArgs", "setupCommand", "devCommand"), "/bin/true"),
        **dict.fromkeys(("url", "baseUrl", "repoUrl", "address", "apiUrl", "statusUrl", "cancelUrl"), address),
        **dict.fromkeys(("cwd", "copyFrom", "instructionsFilePath"), usual.get("cwd", str(folder))),
    }
    if route.tag in ("Plugins", "Skills"):
        fixed["source"] = usual.get("source", str(folder))

    def replaced(name, value):
        # With no `baseUrl`, a model account has its provider's.
        return fixed.get(name, value) if name == "baseUrl" or (value and isinstance(value, str)) else value

    return _map(body, replaced)
