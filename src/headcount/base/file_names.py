"""From a name that someone else chose to one that is safe to write."""


def name_to_save_as(name: str) -> str:
    """One visible file in the folder at hand, within the 255 bytes that file systems allow."""
    plain = "".join(each if each.isprintable() and each not in "/\\" else "_" for each in name).lstrip(".-_ ") or "file"
    encoded = plain.encode()
    return plain if len(encoded) <= 255 else (encoded[:220] + b"~" + encoded[-30:]).decode(errors="ignore")
