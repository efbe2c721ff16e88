from dataclasses import dataclass, field

MAX_MESSAGE_BYTES = 8 * 2**20
TOO_LARGE = f"Its answer is over {MAX_MESSAGE_BYTES // 2**20} MiB."


@dataclass
class Trouble:
    """What a transport saw go wrong. The SDK turns most of it into "connection closed"."""

    cause: str | None = None
    # The start of a program's stderr. Cutting its end leaves no secret in part, since the masker holds that back.
    stderr: bytearray = field(default_factory=bytearray)
