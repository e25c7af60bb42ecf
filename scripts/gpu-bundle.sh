#!/usr/bin/env bash
# Packs the GPU tests and benchmark: `gpu-bundle.sh SUITE WORKLOADS ARCHIVE`.
set -euo pipefail
suite=$1 workloads=$2 archive=$3
root=$(dirname "$0")/..
limit=$((40 << 20))

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
bundle=$scratch/shpix-gpu
mkdir -p "$bundle"/{bin,lib,peers,tests/suite}

strip -o "$bundle/bin/suite" "$suite"
strip -o "$bundle/bin/workloads" "$workloads"
# All that they load but the C library, which must match the machine's own loader.
ldd "$bundle"/bin/* | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread)\.so/ { print $3 }' | sort -u |
  xargs -r cp --dereference --target-directory "$bundle/lib"
cp "$root"/benches/peers/*.{py,cu} "$bundle/peers"
cp -r "$root/tests/suite/snapshots" "$bundle/tests/suite"
cp "$root"/LICENSE-* "$bundle"
cat >"$bundle/run" <<'END'
#!/bin/sh
exec "${PYTHON:-python3}" "$(dirname "$0")/peers/gpu_check.py" "$@"
END
chmod +x "$bundle/run"

# The dictionary reaches from one program to the other, so that their two LLVMs cost little more than one.
tar --create --sort=name --owner=0 --group=0 --directory "$scratch" shpix-gpu |
  xz --threads=1 --lzma2=preset=3,dict=192MiB >"$scratch/archive"
size=$(stat --format %s "$scratch/archive")
[ "$size" -lt $limit ] || { echo "the archive has $size bytes, and the limit is $limit" >&2; exit 1; }
mv "$scratch/archive" "$archive"
echo "$archive: $((size >> 20)) MiB. Unpack it and run shpix-gpu/run"
