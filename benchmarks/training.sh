#!/usr/bin/env bash
# Train the direct model, FiD and TRICE on Multi30k German→Czech, and score them on test2016.
#
#     bash benchmarks/training.sh MODEL MULTI30K_FOLDER WORK_FOLDER [LINES]
#
# LINES makes it a quick check: that many lines of each file, and two steps of each training.
set -euo pipefail
model=$(realpath "$1") data=$(realpath "$2") lines=${4:-}
mkdir -p "$3" && cd "$3"

for file in {train10k,val,test2016}.{deu,ces}_Latn; do
  head -n "${lines:-10000}" "$data/$file" > "$file"
done
direction=(--from de --to cs)
translator=("${direction[@]}" --model "$model" --precision fp32 --threads 1)
two_epochs=(--epochs 2) fid_steps=200
if [[ $lines ]]; then two_epochs=(--max-steps 2) fid_steps=2; fi

train() {
  pivotmt train "$1" "${translator[@]}" --train 'train10k.{lang}' --valid 'val.{lang}' --valid-limit 300 \
    --learning-rate 5e-4 --train-batch-size 32 --warmup-steps 30 --dropout 0 --out "$1" "${@:2}"
}
train direct "${two_epochs[@]}"
train trice "${two_epochs[@]}"
train fid --max-steps "$fid_steps" --base "$model" --candidates direct,pivots --ranker fixed

translate() {
  pivotmt translate test2016.deu_Latn "${translator[@]}" --no-split --no-preprocess \
    --candidates direct,pivots --out "$1.txt" "${@:2}"
}
translate untuned --strategy direct
translate tuned --strategy direct --direct-model direct
translate en --strategy pivot:en
translate fr --strategy pivot:fr
translate best --strategy best
translate fid --strategy fid --merger-model fid --ranker fixed
translate trice --strategy trice --merger-model trice

# Give each sentence the next one's candidates: a merger that really reads them gets worse.
for path in untuned en fr; do
  (tail -n +2 $path.txt; head -n 1 $path.txt) > other-$path.txt
done
for merger in fid trice; do
  pivotmt combine test2016.deu_Latn other-{untuned,en,fr}.txt "${direction[@]}" --ranker fixed \
    --strategy $merger --merger-model $merger --out $merger-other.txt
done
pivotmt score {untuned,tuned,en,best,fid,fid-other,trice,trice-other}.txt \
  --ref test2016.ces_Latn --to cs --metrics bleu,chrf++
