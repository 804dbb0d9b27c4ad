"""Every step and model that `params.yaml` can name."""

from functools import partial

from aliquot.study.kinds import Entry, traits_of
from aliquot_scorer.kinds import KINDS

_of_classes = partial(Entry, targets=("classes", "ordered"))  # grades are classes too
_of_numbers = partial(Entry, targets=("number",))
_of_grades = partial(Entry, targets=("ordered",))
_of_times = partial(Entry, targets=("time",))

STEPS = {
    "impute": Entry("aliquot.features.impute.Imputer", "imputation of missing values"),
    "scale": Entry("aliquot.features.scale.Standardiser", "standardisation"),
    "one-hot": Entry("aliquot.features.one_hot.OneHot", "indicator coding of categories"),
    "pca": Entry("aliquot.features.components.Pca", "principal component analysis"),
    "ratios": Entry("aliquot.features.ratios.Ratios", "pairwise ratios"),
    "smote": _of_classes("aliquot.features.balance.Smote", "SMOTE oversampling"),
    "smoteenn": _of_classes("aliquot.features.balance.SmoteEnn", "SMOTE with edited nearest neighbours"),
    "screen": Entry("aliquot.selection.screen.UnivariateScreen", "a univariate screen"),
    "panel": Entry("aliquot.selection.panel.ForwardPanel", "forward selection of a panel"),
    "boruta": _of_classes("aliquot.selection.boruta.BorutaSelector", "Boruta selection", costly=True),
    "missing-filter": Entry("aliquot.selection.missing.MissingFilter", "a filter on the missing rate"),
    "differential": _of_classes(
        "aliquot.selection.differential.DifferentialScreen", "differential screening"
    ),
    "genetic-panel": _of_classes(
        "aliquot.selection.genetic.GeneticPanel", "a genetic search for a panel", costly=True
    ),
    "forest-top": _of_classes("aliquot.selection.forest_top.ForestTop", "selection by forest importance"),
    "named": Entry("aliquot.selection.named.NamedColumns", "a subset of the features fixed in advance"),
    **{name: entry for kind in KINDS for name, entry in traits_of(kind).steps.items()},
}

MODELS = {
    "logistic": _of_classes("aliquot.models.logistic.Logistic", "penalised logistic regression"),
    "lasso": _of_classes("aliquot.models.lasso.Lasso", "lasso logistic regression"),
    "lda": _of_classes("aliquot.models.lda.ShrinkageLda", "linear discriminant analysis"),
    "pls-da": _of_classes("aliquot.models.pls.PlsDa", "partial least squares discriminant analysis"),
    "kernel": _of_classes(
        "aliquot.models.kernel.FourierKernel", "discriminant analysis of random Fourier features"
    ),
    "forest": _of_classes("aliquot.models.forest.classifier.FastForestClassifier", "a random forest"),
    "xgboost": _of_classes(
        "aliquot.models.boosting.BoostedTrees", "gradient-boosted trees (XGBoost)", loads=("xgboost",)
    ),
    "svm": _of_classes("aliquot.models.svm.Svm", "a support vector machine"),
    "naive-bayes": _of_classes("aliquot.models.bayes.NaiveBayes", "Gaussian naive Bayes"),
    "tree": _of_classes("sklearn.tree.DecisionTreeClassifier", "a decision tree"),
    "mlp": _of_classes("sklearn.neural_network.MLPClassifier", "a multilayer perceptron"),
    "network": _of_classes("aliquot.models.network.NetworkClassifier", "a neural network"),
    "knn": _of_classes("aliquot.models.neighbours.Neighbours", "nearest neighbours"),
    "adaboost": _of_classes("aliquot.models.adaboost.AdaBoost", "AdaBoost"),
    "ridge": _of_numbers("aliquot.models.regression.linear.RidgeRegression", "ridge regression"),
    "lasso-regression": _of_numbers("aliquot.models.regression.linear.LassoRegression", "lasso regression"),
    "pls": _of_numbers("aliquot.models.regression.linear.PlsRegression", "partial least squares regression"),
    "regression-forest": _of_numbers(
        "aliquot.models.regression.forests.RegressionForest", "a regression forest"
    ),
    "regression-xgboost": _of_numbers(
        "aliquot.models.regression.boosted.BoostedNumbers",
        "gradient-boosted regression trees (XGBoost)",
        loads=("xgboost",),
    ),
    "cumulative-logit": _of_grades(
        "aliquot.models.regression.linear.CumulativeLogit", "penalised proportional odds regression"
    ),
    "ordinal-forest": _of_grades("aliquot.models.regression.forests.OrdinalForest", "an ordinal forest"),
    "ordinal-xgboost": _of_grades(
        "aliquot.models.regression.boosted.BoostedGrades",
        "gradient-boosted proportional odds (XGBoost)",
        loads=("xgboost",),
    ),
    "ridge-cox": _of_times("aliquot.models.regression.linear.RidgeCox", "ridge Cox regression"),
    "lasso-cox": _of_times("aliquot.models.regression.linear.LassoCox", "lasso Cox regression"),
    "survival-forest": _of_times("aliquot.models.regression.forests.SurvivalForest", "a survival forest"),
    "survival-xgboost": _of_times(
        "aliquot.models.regression.boosted.BoostedTimes",
        "gradient-boosted Cox regression (XGBoost)",
        loads=("xgboost",),
    ),
}
