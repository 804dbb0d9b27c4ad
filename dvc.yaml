# The same in every study. Settings are in params.yaml.
# Outputs persist: a stage swaps its own in when it ends well, so a failure leaves the earlier ones whole.
# Stages depend on the tracked model's pickle, not its folder, whose hundreds of source files code.txt stands for.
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
      - results/work/waterfalls.txt: &persist {persist: true}
  ingest:
    desc: Read, check and prepare the samples.
    cmd: aliquot stage ingest
    deps: [data, results/work/code.txt, results/work/outside.txt]
    params: [data, prepare]
    outs:
      - results/work/cohort: *persist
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
      - results/work/assessment.json: *persist
      - results/predictions.csv: *persist
  train:
    desc: Refit the winner on the whole cohort.
    cmd: aliquot stage train
    deps: [results/work/cohort, results/work/search, results/work/assessment.json, results/work/code.txt]
    params: [validation.seed]
    outs:
      - results/tracked-model: *persist
  export:
    desc: Write the ONNX bundle, if it agrees with the tracked model. Score the external cohorts and the rivals.
    cmd: aliquot stage export
    deps:
      - data
      - results/work/cohort
      - results/work/search
      - results/work/assessment.json
      - results/work/code.txt
      - results/work/outside.txt
      - results/tracked-model/model.pkl
    params: [study, data, prepare, decision, validation]
    outs:
      - results/model: *persist
      - results/work/externals: *persist
      - results/work/statuses.json: *persist
      - results/work/added-value.msgpack: *persist
  analyse:
    desc: Run each analysis that applies (SHAP, other sites, shuffled labels...), and write the metrics.
    cmd: aliquot stage analyse
    deps:
      - data
      - results/work/cohort
      - results/work/search
      - results/work/assessment.json
      - results/work/externals
      - results/work/added-value.msgpack
      - results/work/code.txt
      - results/work/outside.txt
      - results/work/waterfalls.txt
      - results/tracked-model/model.pkl
      - results/model
    params: [data, prepare, candidates, validation, decision, stress, explain]
    outs:
      - results/work/analyses: *persist
      - results/work/explanations: *persist
    metrics:
      - results/metrics.json: {cache: false, persist: true}
  report:
    desc: Render the stored results.
    cmd: aliquot stage report
    deps:
      - data
      - results/work/cohort
      - results/work/search
      - results/work/assessment.json
      - results/work/externals
      - results/work/statuses.json
      - results/work/analyses
      - results/work/explanations
      - results/work/code.txt
      - results/work/pages.txt
      - results/work/outside.txt
      - results/model
      - results/metrics.json
    params: [study, data, prepare, candidates, validation, decision, stress, explain, report]
    outs:
      - results/report.html: *persist
      - results/figures: *persist
      - results/report-shareable.html: *persist
      - results/figures-shareable: *persist
      - results/plots: *persist
  register:
    desc: Log the run to MLflow and register the model, unless this result is already there.
    cmd: aliquot stage register
    always_changed: true
    deps:
      - results/model
      - results/tracked-model/model.pkl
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
      x: criterion
      y: {results/plots/leaderboard.csv: candidate}
