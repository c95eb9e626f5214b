"""The classifiers as scikit-learn estimators. They differ only in the recipe that they hand to the core."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from minrisk.decision.loss import Loss
from minrisk.errors import require_one_of
from minrisk.estimators.base import seed_of
from minrisk.estimators.classifier import BaseClassifier
from minrisk.models.classifier import Classifier
from minrisk.models.recipe import Recipe
from minrisk.tables.schema import Overrides


class BayesClassifier(BaseClassifier):
    """The default classifier: many likelihoods chosen from the data, weighted on held-out scores.

    Parameters
    ----------
    columns : a kind for every column, or a dict from column to kind. The rest are inferred.
    priors : a dict from class to prior. By default, the weighted frequencies.
    loss : the `Loss` that `decide` uses, which is saved with the model.
    random_state : the seed. The same seed and rows give the same model, on any number of threads.
    n_jobs : threads; None is all cores.
    monotone : for two classes, a dict from column to the class that a higher value never makes less probable.
    interactions : False gives a scorecard, in which each column adds its own points.
    half_life : a row counts half once so many more have arrived. By default, nothing is forgotten.
    """

    def __init__(
        self,
        columns: Overrides = None,
        priors: Any = None,
        loss: Loss | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        monotone: Mapping[Any, Any] | None = None,
        interactions: bool = True,
        half_life: float | None = None,
    ) -> None:
        self.columns = columns
        self.priors = priors
        self.loss = loss
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.monotone = monotone
        self.interactions = interactions
        self.half_life = half_life

    def _recipe(self) -> Recipe:
        return Recipe(
            "auto",
            self.columns,
            self.priors,
            seed=seed_of(self.random_state),
            monotone=self.monotone,
            interactions=self.interactions,
            half_life=self.half_life,
        )


class NaiveBayes(BaseClassifier):
    """Naive Bayes on a table of any mix of columns, or one of its one-dependence relatives.

    Parameters
    ----------
    columns, priors, loss, n_jobs : as for `BayesClassifier`. Numeric columns are Gaussian.
    estimate : "ml", "unbiased" (variances over N - 1), "map", or "bayes" for the posterior predictive.
    alpha : the Dirichlet concentration. At 1, "bayes" is Laplace smoothing and "map" equals "ml".
    dependence : None, "tan" (each column has one other as its parent) or "aode" (averaged over parents).
    parameter_priors : an expert's beliefs, such as {"height": {"girl": Normal(160, 5)}}.
    """

    def __init__(
        self,
        columns: Overrides = None,
        priors: Any = None,
        loss: Loss | None = None,
        estimate: str = "bayes",
        alpha: float = 1.0,
        dependence: str | None = None,
        parameter_priors: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.columns = columns
        self.priors = priors
        self.loss = loss
        self.estimate = estimate
        self.alpha = alpha
        self.dependence = dependence
        self.parameter_priors = parameter_priors
        self.n_jobs = n_jobs

    def _recipe(self) -> Recipe:
        require_one_of("dependence", self.dependence, (None, "tan", "aode"))
        model = self.dependence or "naive"
        return Recipe(
            model,
            self.columns,
            self.priors,
            self.estimate,
            self.alpha,
            parameter_priors=self.parameter_priors,
        )


class GaussianBayes(BaseClassifier):
    """One multivariate Gaussian for each class over the numeric columns. Other columns are naive.

    Parameters
    ----------
    covariance : "full" for one for each class (QDA), or "shared" (LDA).
    priors, loss, columns, n_jobs : as for `BayesClassifier`.
    estimate : "ml", "unbiased" (variances over N - 1), "map", or "bayes" for the posterior predictive.
    """

    def __init__(
        self,
        covariance: str = "full",
        priors: Any = None,
        loss: Loss | None = None,
        estimate: str = "bayes",
        columns: Overrides = None,
        n_jobs: int | None = None,
    ) -> None:
        self.covariance = covariance
        self.priors = priors
        self.loss = loss
        self.estimate = estimate
        self.columns = columns
        self.n_jobs = n_jobs

    def _recipe(self) -> Recipe:
        return Recipe("gaussian", self.columns, self.priors, self.estimate, covariance=self.covariance)


def load(path: str | PathLike[str]) -> Any:
    """Open a model file, whether Python or the command saved it. Loading runs no code from the file."""
    from minrisk.storage.model_file import read_any_model

    if not isinstance(classifier := read_any_model(path), Classifier):
        from minrisk.estimators.regressor import estimator_of

        return estimator_of(classifier)
    recipe = classifier.recipe
    estimator = {"auto": BayesClassifier, "gaussian": GaussianBayes}.get(recipe.model, NaiveBayes)()
    dependence = recipe.model if recipe.model in ("tan", "aode") else None
    settings = vars(recipe) | {"random_state": recipe.seed, "dependence": dependence, "loss": classifier.loss}
    estimator.set_params(**{name: settings[name] for name in estimator.get_params() if name in settings})
    return estimator._with_core(classifier)
