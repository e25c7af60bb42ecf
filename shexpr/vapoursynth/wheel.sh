#!/usr/bin/env bash
# Packs the plugin as a wheel that VapourSynth loads by itself: `wheel.sh PYTHON LIBRARY FOLDER`.
set -euo pipefail
python=$1 library=$2 folder=$3
root=$(dirname "$0")/../..
field() { sed -n "s/^$1 = \"\(.*\)\"/\1/p" "$root/Cargo.toml" | head -n 1; }
version=$(field version)
platform=$("$python" -c 'import sysconfig; print(sysconfig.get_platform())' | tr .- __)

stage=$(mktemp -d)
trap 'rm -r "$stage"' EXIT
plugin=$stage/vapoursynth/plugins/shpix info=$stage/shpix_vapoursynth-$version.dist-info
mkdir -p "$plugin" "$info/licenses" "$folder"
strip -x -o "$plugin/$(basename "$library")" "$library"
printf '[VapourSynth Manifest V1]\nlibshpix_vapoursynth\n' >"$plugin/manifest.vs"
cp "$root"/LICENSE-* "$info/licenses"
cat >"$info/METADATA" <<END
Metadata-Version: 2.4
Name: shpix-vapoursynth
Version: $version
Summary: A VapourSynth plugin that runs Expr programs with shpix
License-Expression: $(field license)
Requires-Python: >=3.12
Requires-Dist: vapoursynth>=81
END
cat >"$info/WHEEL" <<END
Wheel-Version: 1.0
Generator: wheel.sh
Root-Is-Purelib: false
Tag: py3-none-$platform
END
"$python" -m wheel pack --dest-dir "$folder" "$stage"
