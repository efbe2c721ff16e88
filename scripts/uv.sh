# Sourced from the checkout's root. Provides $python and a pinned uv that installs from where pip would.

uv_version=0.13.15
uv_folder=.tools/uv-$uv_version

fail() {
    echo "$1" >&2
    exit 1
}

find_python() {
    local name check='import sys; assert sys.version_info >= (3, 11); print(sys.executable)'
    for name in ${PYTHON:+"$PYTHON"} python3 python3.14 python3.13 python3.12 python3.11 python; do
        python=$("$name" -c "$check" 2>/dev/null) && return
        [ -z "${PYTHON:-}" ] || fail "PYTHON is set to $PYTHON, which is not Python 3.11 or newer."
    done
    fail "Headcount needs Python 3.11 or newer; install it, or set PYTHON to its path."
}

# Debian's Python comes with neither pip nor ensurepip. apt checks the download's signature, and needs no root for it.
unpack_debian_pip() {
    mkdir -p .tools/pip && (cd .tools/pip && apt-get download python3-pip-whl && dpkg -x python3-pip-whl_*.deb .)
}

find_pip() {
    local wheels=.tools/pip/usr/share/python-wheels
    if "$python" -m pip --version; then
        pip=("$python" -m pip)
    elif .tools/pip/bin/python -m pip --version || "$python" -m venv .tools/pip; then
        pip=(.tools/pip/bin/python -m pip)
    elif [ -d "$wheels" ] || unpack_debian_pip; then
        pip=("$python" "$(echo "$wheels"/pip-*.whl)/pip")
    else
        return 1
    fi
}

# The value that `pip install` would use for a setting.
pip_setting() {
    local section
    for section in :env: install global; do
        sed -n "s/^$section\.$1='\(.*\)'$/\1/p" <<<"$pip_config"
    done | sed -n 1p
}

uv() {
    (
        index=$(pip_setting index-url) certificates=$(pip_setting cert)
        [ -z "$index" ] || [ -n "${UV_DEFAULT_INDEX:-}${UV_INDEX_URL:-}" ] || export UV_DEFAULT_INDEX=$index
        [ -z "$certificates" ] || export SSL_CERT_FILE=$certificates
        exec "$uv_folder/bin/uv" --system-certs --no-python-downloads "$@"
    )
}

find_python
find_pip >/dev/null 2>&1 || fail "$python has no pip; install it (on Debian and Ubuntu: apt install python3-pip)."
pip_config=$("${pip[@]}" config list)

if ! "$uv_folder/bin/uv" --version >/dev/null 2>&1; then
    PIP_REQUIRE_VIRTUALENV=false PIP_ROOT_USER_ACTION=ignore "${pip[@]}" install --quiet --disable-pip-version-check \
        --no-user --only-binary :all: --upgrade --target "$uv_folder" "uv==$uv_version" >&2 ||
        fail "Could not install uv $uv_version; pip's reason is above."
fi
