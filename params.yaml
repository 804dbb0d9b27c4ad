# This study's settings. `aliquot check` validates them, and `aliquot run` redoes only what they change.
study:
  name: thyroid-demo          # of the MLflow experiment and the registered model
  recipe: raman-bands         # ratios of band maxima, after Bellantuono et al. (2023)
data:
  path: data/thyroid.csv
  kind: spectra               # table, omics, spectra or tiles
  label: diagnosis            # the column to predict
  positive:                   # label values that count as positive
    - cancer
  id: sample
  patient: patient            # never on both sides of a split
  site: null                  # adds leave-one-site-out validation
  subgroups:                  # columns to report by
    - subtype
  exclude:                    # patterns of columns that are not features
    - subtype
  keep: []                    # columns kept despite the leak check
  external: {}                # name: file of a cohort to score once
  simulated: true
prepare:
  spectra:
    crop: []                  # such as [600, 1800], in cm-1
    step: 1                   # cm-1
    views:
      sum:
        baseline: none        # arpls, if the instrument has not removed the fluorescence
        smoothing: spline
        spline_lam: 100       # larger is smoother, and finds fewer bands
        normalise: sum
candidates:
  portfolio: false            # the built-in models for this kind of data, and their average
  extra: []                   # your own models, by import path
  families:
    - steps:
        - bands               # or your own: {bands: {limits: [[1000, 1006], [1150, 1160]]}}
        - ratios
        - boruta: {seeds: 3, max_iter: 100}  # keeps the ratios that every seed confirms
        - scale
        - smote: {k_neighbors: 10}
      models:
        - forest: {n_estimators: 200, criterion: entropy, max_depth: 5}
        - xgboost: {max_depth: 3}
        - svm: {kernel: {try: [linear, rbf]}}
        - naive-bayes
    - compare_only: true      # whole-spectrum models, often more accurate; false lets them win
      models: [pls-da]
    - compare_only: true
      steps: [pca: {n_components: 10}]
      models: [lda]
validation:
  folds: 5
  repeats: 3
  folds_file: null            # row,repeat,fold
  seed: 0
decision:
  unit: sample                # what gets one answer: sample, patient, or a column
  threshold: g-mean           # g-mean, youden, min-sensitivity, or a probability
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
  lines:                      # wavenumber: molecule; these are the paper's, for thyroid tissue at 532 nm
    747: reduced cytochrome c
    1003: carotenoids
    1125: reduced cytochrome c
    1155: carotenoids
    1302: reduced cytochrome c
    1376: oxidised cytochrome b
    1516: carotenoids
    1584: reduced cytochrome c
    1638: oxidised cytochrome c
gates:
  above_chance: true          # what `aliquot promote` demands
  minimum: {}                 # such as {sensitivity_low: 0.7}
compute:
  jobs: null                  # by default, every core
  scheduler: null             # a Dask scheduler's address
