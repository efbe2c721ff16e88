"""Hashing passwords, and checking them at a rate that makes guessing useless."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from uuid import uuid4

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from headcount.base.database import Database, Tx
from headcount.base.errors import TooManyRequests, Unauthorized
from headcount.domain.activity import store as activity
from headcount.domain.identity import account_store, attempt_store
from headcount.domain.identity.account_store import Login
from headcount.domain.identity.model import entity_id_of
from headcount.domain.identity.tokens import token_hash

WINDOW = timedelta(minutes=15)
TRIES_OF_ACCOUNT_FROM_ADDRESS = 5
TRIES_FROM_ADDRESS = 30
TRIES_OF_ACCOUNT = 50

_HASHER = PasswordHasher(time_cost=3, memory_cost=19 * 1024, parallelism=1)
# Threads of their own, and few, so that a flood of sign-ins takes neither all memory nor the threads of other work.
_THREADS = ThreadPoolExecutor(2, "passwords")


@dataclass(frozen=True)
class Client:
    """Where a request came from."""

    address: str
    user_agent: str | None


class WrongPassword(Unauthorized):
    default_code = "wrong_password"

    def __init__(self) -> None:
        super().__init__("The email or the password is wrong.")


async def hashed(password: str) -> str:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, _HASHER.hash, password)


async def check(database: Database, email: str, password: str, client: Client) -> Login:
    """An unknown account takes as long, is throttled alike and gets the same answer as a wrong password."""
    account = token_hash(email)
    # Once without the lock, so that a client who is being turned away holds up nobody.
    _require_room(await attempt_store.count(database.reader(), account, email, client.address, WINDOW))
    # The try is counted before it is made, or many at once would all be let through.
    async with database.transaction(None) as tx:
        _require_room(await attempt_store.count(tx, account, email, client.address, WINDOW))
        await attempt_store.add(tx, account, client.address, WINDOW)
        login = await account_store.login_of(tx, email)
    stored = login.password_hash if login else None
    is_right = await asyncio.get_running_loop().run_in_executor(_THREADS, _matches, stored, password)
    async with database.transaction(None) as tx:
        if login and is_right:
            await attempt_store.forget(tx, account, client.address)
            return login
        if await activity.ration_left(tx, None, "person.sign_in_failed"):
            details = {"name": login.name if login else None, "address": client.address}
            entity_id = entity_id_of(login.id) if login else uuid4()
            activity.record_for_instance(tx, "person.sign_in_failed", "person", entity_id, details)
    raise WrongPassword


async def require_unchanged(tx: Tx, login: Login) -> None:
    """The check takes a while, and a change of password in that time must win."""
    if await account_store.login_of(tx, login.email) != login:
        raise WrongPassword


def _require_room(tries: attempt_store.Tries) -> None:
    """Strangers who use up an account's tries do not shut its holder out of an address that they are known at."""
    if (
        tries.of_account_from_address >= TRIES_OF_ACCOUNT_FROM_ADDRESS
        or tries.from_address >= TRIES_FROM_ADDRESS
        or (tries.of_account >= TRIES_OF_ACCOUNT and not tries.address_is_known)
    ):
        raise TooManyRequests(f"Too many wrong passwords. Try again in {WINDOW.seconds // 60} minutes.")


def _matches(stored: str | None, password: str) -> bool:
    try:
        return _HASHER.verify(stored or _decoy(), password) and stored is not None
    except VerificationError:
        return False


@cache
def _decoy() -> str:
    return _HASHER.hash(uuid4().hex)
