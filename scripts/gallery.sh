#!/usr/bin/env bash
# Writes docs/gallery/ with the command and the examples that are built in a folder: `gallery.sh target/release`.
set -euo pipefail
built=$(cd "$1" && pwd)
gallery=$(cd "$(dirname "$0")/.." && pwd)/docs/gallery
mkdir -p "$gallery"
drawn=$(mktemp -d)
trap 'rm -rf "$drawn"' EXIT
cd "$drawn"

for example in fractal raymarch texture; do
  "$built/examples/$example" "$example.png"
done

# picture NAME SOURCE FILTERS [SETTING..]
picture() {
  local name=$1 source=$2 filters=$3
  shift 3
  "$built/shpix" apply "$filters" "$source.png" -o "$gallery/$name.jpg" --set height=270 "${@/#/--set=}"
}

picture raymarch raymarch resize
picture raymarch_sobel raymarch sobel,levels,invert,resize white=0.15
picture fractal fractal resize
picture fractal_color_matrix fractal color_matrix,resize,unsharp_mask matrix=0,0,0.6,0,0.8,0.2,1,0,0.2
picture texture texture resize
picture texture_median texture resize,median,unsharp_mask radius=3
picture texture_perspective texture resize,perspective corners=0.25,0.15,0.75,0.15,1,0.95,0,0.95
