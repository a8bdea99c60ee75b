import numpy as np
import pandas as pd
import pytest
from planted import assert_close, noisy
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import weyl
from weyl.sklearn import Denoiser


@pytest.mark.filterwarnings("ignore::weyl.sklearn.FitWarning")
@parametrize_with_checks([Denoiser(), Denoiser(center=True), Denoiser(sigma=0.1, rule="hard")])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_it_is_denoise():
    denoiser = Denoiser(center=True)
    assert_close(denoiser.fit_transform(noisy()), weyl.denoise(noisy(), center=True).matrix())
    assert (denoiser.rank_, denoiser.components_.shape) == (3, (3, 60))
    assert denoiser.sigma_ == pytest.approx(0.5, rel=0.03)


def test_a_pipeline_keeps_names():
    frame = pd.DataFrame(noisy(), np.arange(120) + 5).add_prefix("band ")
    pipeline = make_pipeline(Denoiser(), StandardScaler()).set_output(transform="pandas")
    cleaned = pipeline.fit_transform(frame)
    assert cleaned.columns.equals(frame.columns)
    assert cleaned.index.equals(frame.index)
    assert pipeline[0].result_.col_names == frame.columns.tolist()
