"""Every step and model that `params.yaml` can name."""

from aliquot.study.kinds import Entry, traits_of
from aliquot_scorer.kinds import KINDS

STEPS = {
    "impute": Entry("aliquot.features.impute.Imputer", "imputation of missing values"),
    "scale": Entry("aliquot.features.scale.Standardiser", "standardisation"),
    "one-hot": Entry("aliquot.features.one_hot.OneHot", "indicator coding of categories"),
    "pca": Entry("aliquot.features.components.Pca", "principal component analysis"),
    "ratios": Entry("aliquot.features.ratios.Ratios", "pairwise ratios"),
    "smote": Entry("aliquot.features.balance.Smote", "SMOTE oversampling"),
    "smoteenn": Entry("aliquot.features.balance.SmoteEnn", "SMOTE with edited nearest neighbours"),
    "screen": Entry("aliquot.selection.screen.UnivariateScreen", "a univariate screen"),
    "panel": Entry("aliquot.selection.panel.ForwardPanel", "forward selection of a panel"),
    "boruta": Entry("aliquot.selection.boruta.BorutaSelector", "Boruta selection", costly=True),
    "missing-filter": Entry("aliquot.selection.missing.MissingFilter", "a filter on the missing rate"),
    "differential": Entry("aliquot.selection.differential.DifferentialScreen", "differential screening"),
    "genetic-panel": Entry(
        "aliquot.selection.genetic.GeneticPanel", "a genetic search for a panel", costly=True
    ),
    "forest-top": Entry("aliquot.selection.forest_top.ForestTop", "selection by forest importance"),
    "named": Entry("aliquot.selection.named.NamedColumns", "a subset of the features fixed in advance"),
    **{name: entry for kind in KINDS for name, entry in traits_of(kind).steps.items()},
}

MODELS = {
    "logistic": Entry("aliquot.models.logistic.Logistic", "penalised logistic regression"),
    "lasso": Entry("aliquot.models.lasso.Lasso", "lasso logistic regression"),
    "lda": Entry("aliquot.models.lda.ShrinkageLda", "linear discriminant analysis"),
    "pls-da": Entry("aliquot.models.pls.PlsDa", "partial least squares discriminant analysis"),
    "kernel": Entry(
        "aliquot.models.kernel.FourierKernel", "discriminant analysis of random Fourier features"
    ),
    "forest": Entry("aliquot.models.forest.classifier.FastForestClassifier", "a random forest"),
    "xgboost": Entry("aliquot.models.boosting.BoostedTrees", "gradient-boosted trees (XGBoost)"),
    "svm": Entry("aliquot.models.svm.Svm", "a support vector machine"),
    "naive-bayes": Entry("aliquot.models.bayes.NaiveBayes", "Gaussian naive Bayes"),
    "tree": Entry("sklearn.tree.DecisionTreeClassifier", "a decision tree"),
    "mlp": Entry("sklearn.neural_network.MLPClassifier", "a multilayer perceptron"),
    "network": Entry("aliquot.models.network.NetworkClassifier", "a neural network"),
    "knn": Entry("aliquot.models.neighbours.Neighbours", "nearest neighbours"),
    "adaboost": Entry("aliquot.models.adaboost.AdaBoost", "AdaBoost"),
}
