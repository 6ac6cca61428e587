#!/usr/bin/env bash
# Combine WMT22's submissions for one direction, and score the result beside each submission.
#
#     bash benchmarks/wmt22.sh WMT22_FOLDER FROM TO STEP [OPTIONS OF `pivotmt combine`...]
#
# It takes every STEP-th line: 1 for the whole set, 20 for rankers that are slow on a CPU.
set -euo pipefail
from=$2 to=$3 step=$4
sample=$(mktemp -d)
trap 'rm -r "$sample"' EXIT

for file in "$1/$from-$to"/*; do
  awk -v step="$step" '(NR - 1) % step == 0' "$file" > "$sample/${file##*/}"
done
reference=("$sample"/*.ref.A."$to")
options=("${@:5}")
if [[ ${options[*]} == *oracle* ]]; then options+=(--ref "${reference[0]}"); fi

pivotmt combine "$sample"/*.src."$from" "$sample"/*.hyp.* --from "$from" --to "$to" \
  --out "$sample/combined.$to" "${options[@]}"
pivotmt score "$sample/combined.$to" "$sample"/*.hyp.* --ref "${reference[0]}" --to "$to" --metrics chrf
