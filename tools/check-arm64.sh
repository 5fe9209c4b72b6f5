#!/usr/bin/env bash
# Cross-compiles the core for arm64, and checks its bits under emulation. Usage: check-arm64.sh PYTHON FOLDER
# The emulated Python is the distribution's, unpacked into FOLDER from apt's own sources. The system stays as it is.
set -euo pipefail
python=$1 folder=$(realpath -m "$2")
root=$folder/root

unpack_python() {
    local apt=(
        apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Acquire::Retries=3
        -o Dir::State="$root/apt" -o Dir::State::status="$root/apt/status"
        -o Dir::Cache="$root/apt" -o Dir::Cache::archives="$root/apt/archives"
    )
    mkdir -p "$root"/apt/{lists,archives}/partial
    touch "$root/apt/status"
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends python3 libpython3-dev libstdc++6
    for package in "$root"/apt/archives/*.deb; do
        dpkg-deb --extract "$package" "$root"
    done
    rm -r "$root/apt"
    [ -e "$root/lib" ] || ln -s usr/lib "$root/lib"
}

emulated() {
    env -u OPENBLAS_CORETYPE -u PYTHONDONTWRITEBYTECODE PYTHONPATH="$folder/lib:$folder/site" qemu-aarch64 -cpu neoverse-n1 -L "$root" \
        "$root/usr/bin/python3" "$@"
}

[ -e "$root/usr/bin/python3" ] || unpack_python
version=$(emulated -c 'import sysconfig; print(sysconfig.get_python_version())')
[ -d "$folder/site" ] || "$python" -m pip install --quiet --target "$folder/site" --only-binary :all: \
    --python-version "$version" --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
    numpy scipy pytest hypothesis

CC=aarch64-linux-gnu-gcc LDSHARED="aarch64-linux-gnu-gcc -shared" _PYTHON_HOST_PLATFORM=linux-aarch64 \
    CFLAGS="-DNDEBUG -I$root/usr/include/python$version -idirafter $root/usr/include" PERCEPTRON_EXT_REQUIRE_CYTHON=1 \
    "$python" setup.py --quiet build --build-base "$folder" --build-lib "$folder/lib"

emulated tests/digests.py
# Each of the contract's property tests takes minutes under emulation, so the digests stand for them.
emulated -P -m pytest tests/core/test_inner_loops.py
