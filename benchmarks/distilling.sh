#!/usr/bin/env bash
# Distil German→Czech from untranslated captions, with auto and with direct as the teacher, and
# score both students on test2016.
#
#     bash benchmarks/distilling.sh MODEL MULTI30K_FOLDER WORK_FOLDER
set -euo pipefail
model=$(realpath "$1") data=$(realpath "$2")
mkdir -p "$3" && cd "$3"
shared=(--model "$model" --db cache.duckdb --no-tracking)

for teacher in auto direct; do
  time pivotmt train distil --text "$data/mono10k.deu_Latn" --from de --to cs "${shared[@]}" \
    --strategy $teacher --out taught-by-$teacher
done

cat > systems.toml <<'TOML'
systems = [
  {name = "direct", strategy = "direct"},
  {name = "auto", strategy = "auto"},
  {name = "student of auto", strategy = "direct", direct_model = "taught-by-auto"},
  {name = "student of direct", strategy = "direct", direct_model = "taught-by-direct"},
  {name = "student of auto, low", strategy = "auto", effort = "low", direct_model = "taught-by-auto"},
]
TOML
pivotmt evaluate --config systems.toml --corpus "$data/test2016.{lang}" --directions de:cs \
  "${shared[@]}" --metrics bleu,chrf++ --details details.jsonl
