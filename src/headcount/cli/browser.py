"""Opens an address in the desktop's browser.

Not with `webbrowser`, which falls back to a text-mode browser that takes over the terminal, and waits for it.
"""

import os
import shlex
import shutil
import subprocess
import sys
import threading
from pathlib import Path

_TEXT_MODE = {"browsh", "elinks", "links", "links2", "lynx", "w3m", "www-browser"}


def open_in_browser(url: str) -> bool:
    """Whether there was a browser to start."""
    command = _command(url)
    if command is None:
        return False
    nowhere = subprocess.DEVNULL
    try:
        # In a session of its own, so that Ctrl-C on the server does not close the browser.
        opener = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)
    except OSError:
        return False
    threading.Thread(target=opener.wait, daemon=True).start()
    return True


def _command(url: str) -> list[str] | None:
    for words in [*_chosen_by_user(), *_of_the_desktop()]:
        if words and Path(words[0]).name not in _TEXT_MODE and shutil.which(words[0]):
            return [word.replace("%s", url) for word in words] if "%s" in "".join(words) else [*words, url]
    return None


def _chosen_by_user() -> list[list[str]]:
    choices = os.environ.get("BROWSER", "").split(os.pathsep)
    try:
        return [[choice] if shutil.which(choice) else shlex.split(choice) for choice in choices]
    except ValueError:
        return []


def _of_the_desktop() -> list[list[str]]:
    if sys.platform == "darwin":
        return [] if "SSH_CONNECTION" in os.environ else [["open"]]
    windows = [["wslview"], ["explorer.exe"]] if "WSL_DISTRO_NAME" in os.environ else []
    has_screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return [*windows, ["xdg-open"]] if has_screen else windows
