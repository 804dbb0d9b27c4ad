# The same in every study. Settings are in params.yaml.
# Outputs persist: a stage swaps its own in when it ends well, so a failure leaves the earlier ones whole.
stages:
  stamp:
    desc: Validate the settings, and hash what DVC cannot see (Aliquot's code, files outside data/).
    cmd: aliquot stage stamp
    meta: {study_format: 2}
    always_changed: true
    deps: [data]
    outs:
      - results/work/code.txt: {cache: false}
      - results/work/pages.txt: {cache: false}
      - results/work/outside.txt: {cache: false}
  ingest:
    desc: Read, check and prepare the samples.
    cmd: aliquot stage ingest
    deps: [data, results/work/code.txt, results/work/outside.txt]
    params: [data, prepare]
    outs:
      - results/work/cohort: &persist {persist: true}
  search:
    desc: Score every candidate out of fold.
    cmd: aliquot stage search
    deps: [data, results/work/cohort, results/work/code.txt, results/work/outside.txt]
    params: [candidates, validation]
    outs:
      - results/work/search: *persist
  assess:
    desc: Choose the winner, calibrate it, and estimate its performance.
    cmd: aliquot stage assess
    deps: [results/work/cohort, results/work/search, results/work/code.txt]
    params: [decision, validation.seed]
    outs:
      - results/work/winner.json: *persist
      - results/work/assessment.json: *persist
      - results/predictions.csv: *persist
  stress:
    desc: Probe the estimate with other sites, shuffled labels, fewer patients or leaks.
    cmd: aliquot stage stress
    deps:
      - data
      - results/work/cohort
      - results/work/search
      - results/work/winner.json
      - results/work/code.txt
      - results/work/outside.txt
    params: [data, stress, validation, decision.allow_training_rows]
    outs:
      - results/work/stress: *persist
  train:
    desc: Refit the winner on the whole cohort.
    cmd: aliquot stage train
    deps: [results/work/cohort, results/work/search, results/work/assessment.json, results/work/code.txt]
    params: [validation.seed]
    outs:
      - results/tracked-model: *persist
  export:
    desc: Write the ONNX bundle, if it agrees with the tracked model.
    cmd: aliquot stage export
    deps: [results/work/cohort, results/work/search, results/work/assessment.json, results/tracked-model]
    params: [study, data, decision, validation]
    outs:
      - results/model: *persist
  explain:
    desc: Explain the tracked model with SHAP.
    cmd: aliquot stage explain
    deps: [results/work/cohort, results/work/search, results/tracked-model]
    params: [explain, validation.seed]
    outs:
      - results/work/explanations: *persist
  report:
    desc: Score the external cohorts, and write the report.
    cmd: aliquot stage report
    deps:
      - data
      - results/work/cohort
      - results/work/search
      - results/work/assessment.json
      - results/work/stress
      - results/work/explanations
      - results/work/code.txt
      - results/work/pages.txt
      - results/work/outside.txt
      - results/model
    params: [study, data, prepare, candidates, validation, decision, stress, explain, report]
    outs:
      - results/report.html: *persist
      - results/figures: *persist
      - results/report-shareable.html: *persist
      - results/figures-shareable: *persist
      - results/plots: *persist
    metrics:
      - results/metrics.json: {cache: false, persist: true}
  register:
    desc: Log the run to MLflow and register the model, unless this result is already there.
    cmd: aliquot stage register
    always_changed: true
    deps:
      - results/model
      - results/tracked-model
      - results/metrics.json
      - results/report-shareable.html
      - results/figures-shareable
plots:
  - ROC:
      x: fpr
      y: {results/plots/roc.csv: tpr}
  - Calibration:
      x: predicted
      y: {results/plots/calibration.csv: observed}
  - Leaderboard:
      template: bar_horizontal_sorted
      x: auc
      y: {results/plots/leaderboard.csv: candidate}
