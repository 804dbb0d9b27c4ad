# This study's settings. `aliquot check` validates them, and `aliquot run` redoes only what they change.
study:
  name: study                 # of the MLflow experiment and the registered model
  recipe: auto
data:
  path: null
  kind: table                 # table, omics, spectra or tiles
  label: null                 # the column to predict
  positive: []                # label values that count as positive
  id: null
  patient: null               # never on both sides of a split
  site: null                  # adds leave-one-site-out validation
  subgroups: []               # columns to report by
  exclude: []                 # patterns of columns that are not features
  keep: []                    # columns kept despite the leak check
  external: {}                # name: file of a cohort to score once
prepare: {}
candidates:
  portfolio: false            # the built-in models for this kind of data, and their average
  extra: []                   # your own models, by import path
validation:
  folds: 5
  repeats: 3
  folds_file: null            # row,repeat,fold
  seed: 0
decision:
  unit: sample                # what gets one answer: sample, patient, or a column
  threshold: youden           # g-mean, youden, min-sensitivity, or a probability
  min_sensitivity: 0.9
  prevalence: null            # for predictive values; by default the cohort's
  allow_training_rows: false  # lets kernel SVMs and nearest neighbours be shipped
stress:
  leak_audit: false           # what common leaks would have scored
  permutations: 0
  learning_curve: false
explain:
  samples: 300
report:
  title: null
gates:
  above_chance: true          # what `aliquot promote` demands
  minimum: {}                 # such as {sensitivity_low: 0.7}
compute:
  jobs: null                  # by default, every core
  scheduler: null             # a Dask scheduler's address
